#include "mri/pipeline/study_layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/core/result_record.hpp"
#include "base/core/text.hpp"
#include "base/io/natural_order.hpp"
#include "mri/pipeline/series_match.hpp"
#include "mri/volume_io/bids.hpp"
#include "mri/volume_io/image_file.hpp"

namespace tracta::mri {
namespace {

std::vector<Path> entries_in_order(const Path& folder, const auto& is_wanted) {
  std::vector<std::string> names;
  std::ranges::copy_if(file_names_in(folder), std::back_inserter(names), is_wanted);
  // Not by their stems, since a label may hold a point.
  std::ranges::stable_sort(
      names, [](const std::string& a, const std::string& b) { return compare_naturally(a, b, false) < 0; });
  std::vector<Path> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(folder / name);
  return paths;
}

/// With the links that lead nowhere, as those to a disk that is not mounted do.
std::vector<Path> folders_starting(const Path& folder, std::string_view start) {
  return entries_in_order(folder, [&](const std::string& name) {
    std::error_code missing;
    return name.starts_with(start) && name.size() > start.size() &&
           (is_directory(folder / name, missing) || !exists(folder / name, missing));
  });
}

std::string label_in(const Path& folder) { return folder.filename().string().substr(4); }

/// Without the phase, or the real and imaginary parts, of a complex scan.
std::vector<Path> series_in(const Path& session) {
  return entries_in_order(session / "dwi", [](const std::string& name) {
    const std::string stem = lower_case(stem_of_image(name));
    return !name.starts_with('.') && is_named_as_image(name) && (stem == "dwi" || stem.ends_with("_dwi")) &&
           (stem.find("_part-") == std::string::npos || stem.find("_part-mag") != std::string::npos);
  });
}

/// The subject's own folder counts as a session without a label.
std::vector<Path> sessions_of(const Path& subject) {
  std::vector<Path> sessions = folders_starting(subject, "ses-");
  sessions.insert(sessions.begin(), subject);
  return sessions;
}

/// Where it is not clear which scans a session has, none may vanish from the tables unseen.
std::optional<Error> fault_of_session(const Path& session, const std::vector<Path>& series) {
  for (const Path& folder : {session, session / "dwi"}) {
    std::error_code error;
    if (is_taken(folder) && std::filesystem::is_empty(folder, error)) return std::nullopt;
    if (error) return system_error(folder, "read this folder", error.value());
  }
  if (series.empty() && is_taken(session / "dwi"))
    return file_error(session / "dwi", "it holds files, but no scan whose name ends in _dwi.nii.gz",
                      "Restore or rename the scan, or remove this folder");
  for (const Path& one : series) {
    if (std::ranges::count(series, stem_of_image(one), [](const Path& path) { return stem_of_image(path); }) >
        1)
      return file_error(one, "another image has the same name but for its extension",
                        "Remove one of the two");
  }
  return std::nullopt;
}

bool is_subject_of_study(const Path& folder) {
  return last_part(absolute(folder)).native().starts_with("sub-") &&
         std::ranges::any_of(sessions_of(folder),
                             [](const Path& session) { return !series_in(session).empty(); });
}

/// The session's scans and field maps, and the tables and sidecars that they may inherit.
std::vector<Path> sources_in(const Path& root, const Path& subject, const Path& session) {
  std::vector<Path> folders{root, subject, session / "dwi", session / "fmap"}, sources;
  if (session != subject) folders.insert(folders.begin() + 2, session);
  for (const Path& folder : folders) {
    std::ranges::copy(entries_in_order(folder,
                                       [](const std::string& name) {
                                         const std::string stem =
                                             lower_case(name.substr(0, name.find('.', name.rfind('_') + 1)));
                                         return !name.starts_with('.') &&
                                                (stem.ends_with("dwi") || stem.ends_with("epi") ||
                                                 stem == "bvals" || stem == "bvecs");
                                       }),
                      std::back_inserter(sources));
  }
  std::erase_if(sources, [](const Path& file) {
    std::error_code missing;
    return is_directory(file, missing);
  });
  return sources;
}

/// In the order of the name, without the subject and the session.
std::vector<std::string> entities_of(const Path& series) {
  const std::string stem = stem_of_image(series);
  std::vector<std::string> entities;
  for (const std::string_view part : split(stem, '_')) {
    if (part.find('-') != std::string_view::npos && !part.starts_with("sub-") && !part.starts_with("ses-"))
      entities.emplace_back(part);
  }
  return entities;
}

std::string entity_of(const Scan& series, std::string_view key) {
  for (const std::string& entity : entities_of(series.header.path)) {
    if (entity.starts_with(key)) return entity;
  }
  return "";
}

/// Whether two series measure the same signal in the same voxels, with one distortion or its opposite.
bool can_be_joined(const Scan& a, const Scan& b) {
  const auto differ_in = [&](std::string_view key) { return entity_of(a, key) != entity_of(b, key); };
  // These name other images of one acquisition, or other parts of the head.
  if (std::ranges::any_of(std::array{"rec-", "desc-", "space-", "chunk-", "echo-"}, differ_in)) return false;
  if (!order_onto(b.image.grid, a.image.grid)) return false;
  const Polarity polarity = polarity_of(b.header, a);
  // Whatever their times, since the cleaning then takes only the field from the reversed one.
  if (polarity == Polarity::opposite && ((differ_in("dir-") && !differ_in("acq-")) ||
                                         states_no_weighting(a.header) || states_no_weighting(b.header)))
    return true;
  if (!have_equal_times(a, b).value_or(!differ_in("acq-"))) return false;
  if (polarity == Polarity::opposite) return true;
  const auto &ours = a.acquisition.phase_encodings, &theirs = b.acquisition.phase_encodings;
  const bool are_alike =
      polarity == Polarity::same || (ours.empty() ? theirs.empty() : !theirs.empty() && ours[0] == theirs[0]);
  return are_alike && !differ_in("dir-");
}

std::vector<std::vector<Path>> grouped_series(const std::vector<Path>& series) {
  if (series.size() == 1) return {series};
  std::vector<std::vector<Scan>> groups;
  try {
    for (const Path& path : series) {
      Scan one{read_image_header(path, {})};
      one.image.grid = one.header.image.grid;
      Job unrecorded;
      load_acquisition(one, unrecorded);
      const auto takes_it = [&](const std::vector<Scan>& group) {
        return std::ranges::all_of(group, [&](const Scan& other) { return can_be_joined(other, one); });
      };
      const auto group = std::ranges::find_if(groups, takes_it);
      (group != groups.end() ? *group : groups.emplace_back()).push_back(std::move(one));
    }
  } catch (const Error&) {
    return {series};
  }
  // A series of b=0 volumes alone is no scan, though another may find it as its reversed series.
  const auto is_unweighted = [](const std::vector<Scan>& group) {
    return std::ranges::all_of(group, states_no_weighting, &Scan::header);
  };
  if (!std::ranges::all_of(groups, is_unweighted)) std::erase_if(groups, is_unweighted);
  std::vector<std::vector<Path>> paths;
  for (const std::vector<Scan>& group : groups) {
    std::ranges::transform(group, std::back_inserter(paths.emplace_back()),
                           [](const Scan& one) { return one.header.path; });
  }
  return paths;
}

/// The entities that a group's series share and another series lacks, or else all those of its first.
std::string name_of_group(const std::vector<Path>& group, const std::vector<std::vector<Path>>& groups) {
  const auto shared_by = [](const std::vector<Path>& series) {
    std::vector<std::string> shared = entities_of(series.front());
    for (const Path& path : series) {
      const std::vector<std::string> own = entities_of(path);
      std::erase_if(shared, [&](const std::string& entity) { return std::ranges::count(own, entity) == 0; });
    }
    return shared;
  };
  const auto is_shared_alike = [&](const std::vector<Path>& other) {
    return std::ranges::count(groups, shared_by(other), shared_by) > 1;
  };
  const std::vector<std::string> entities =
      std::ranges::any_of(groups, is_shared_alike) ? entities_of(group.front()) : shared_by(group);
  return entities.empty() ? "dwi" : fmt::to_string(fmt::join(entities, "_"));
}

void add_session(StudyLayout& layout, const Path& subject, const Path& session) {
  const std::vector<Path> series = series_in(session);
  const std::optional<Error> fault = fault_of_session(session, series);
  if (series.empty() && !fault) return;
  for (const std::string& name : file_names_in(session / "dwi")) {
    if (!fault && !name.starts_with('.') && is_named_as_image(name) &&
        lower_case(name).find("_dwi_") != std::string::npos)
      layout.misnamed.push_back(name);
  }
  const auto groups = fault ? std::vector<std::vector<Path>>(1) : grouped_series(series);
  for (const std::vector<Path>& group : groups) {
    StudyScan& scan =
        layout.scans.emplace_back(StudyScan{.subject = label_in(subject),
                                            .place = subject.filename(),
                                            .series = group,
                                            .sources = sources_in(layout.root, subject, session),
                                            .fault = fault});
    if (session != subject) {
      scan.session = label_in(session);
      scan.place /= session.filename();
    }
    if (groups.size() == 1) continue;
    const std::string name = name_of_group(group, groups);
    scan.session += (scan.session.empty() ? "" : "_") + name;
    scan.place /= name;
  }
}

}  // namespace

bool is_study(const Path& input) {
  std::error_code missing;
  return is_directory(input, missing) &&
         (exists(input / "dataset_description.json", missing) || is_subject_of_study(input) ||
          std::ranges::any_of(folders_starting(input, "sub-"), is_subject_of_study));
}

StudyLayout lay_out_study(const Path& input) {
  StudyLayout layout{.root = input};
  if (is_subject_of_study(input)) {
    layout.root = (input / "..").lexically_normal();
    layout.only_subject = label_in(last_part(absolute(input)));
  }
  for (const Path& subject : folders_starting(layout.root, "sub-")) {
    const std::size_t before = layout.scans.size();
    for (const Path& session : sessions_of(subject)) add_session(layout, subject, session);
    if (layout.scans.size() == before) layout.subjects_without.push_back(label_in(subject));
  }
  if (layout.scans.empty()) {
    throw file_error(input,
                     "this dataset has no diffusion scan, which BIDS keeps as sub-X[/ses-Y]/dwi/*_dwi.nii.gz",
                     "Give the dataset's own folder, one scan, or a folder of DICOM");
  }
  return layout;
}

}  // namespace tracta::mri

#include "mri/pipeline/reversed_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/series_match.hpp"
#include "mri/volume_io/axis_order.hpp"
#include "mri/volume_io/bids.hpp"
#include "mri/volume_io/dicom.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/sidecar_file.hpp"

namespace tracta::mri {
namespace {

/// What may be the reversed series.
struct Candidate {
  /// For the middle of a sentence.
  std::string name;
  /// Each may throw. The first is silent, and the second warns.
  std::function<ImageHeader()> peek;
  std::function<ImageHeader()> open;
};

struct Sifted {
  /// Those of the opposite phase encoding on the scan's grid.
  std::vector<Candidate> fitting;
  /// Clauses, for those that may well have been meant.
  std::vector<std::string> objections;
  /// Whether one could not be read, and so may be a rival.
  bool has_unread = false;
};

Sifted sift_candidates(const std::vector<Candidate>& candidates, const Scan& scan) {
  Sifted sifted;
  for (const Candidate& candidate : candidates) {
    const auto object = [&](std::string_view words) {
      sifted.objections.push_back(fmt::format("{} {}", candidate.name, words));
    };
    try {
      const ImageHeader header = candidate.peek();
      const Polarity polarity = polarity_of(header, scan);
      if (polarity == Polarity::unknown) {
        object("does not state one direction of phase encoding");
      } else if (polarity != Polarity::opposite) {
        object("does not have the opposite phase encoding");
      } else if (!order_onto(header.image.grid, scan.image.grid)) {
        object("lies on another grid");
      } else {
        sifted.fitting.push_back(candidate);
      }
    } catch (const Error&) {
      object("is incomplete or cannot be read");
      sifted.has_unread = true;
    }
  }
  return sifted;
}

ReversedSearch none_because(std::string_view reason) {
  return {.why_none = fmt::format("No reversed series was taken: {}.", reason)};
}

/// `absent` is the reason where there is no candidate at all.
ReversedSearch take_only_one(const Sifted& sifted, std::string_view absent, const Scan& scan, Job& job) {
  if (sifted.fitting.size() > 1) {
    return none_because(fmt::format("both {} and {} could be this scan's, so name one with --reverse",
                                    sifted.fitting[0].name, sifted.fitting[1].name));
  }
  if (sifted.fitting.empty())
    return none_because(sifted.objections.empty() ? std::string(absent)
                                                  : fmt::to_string(fmt::join(sifted.objections, "; ")));
  try {
    const ImageHeader header = sifted.fitting[0].open();
    return {load_onto(header, order_onto(header.image.grid, scan.image.grid).value(), scan, job)};
  } catch (const Error&) {
    throw_if_cancelled(job.execution);
    return none_because(
        fmt::format("{} or its gradient table cannot be read; name it with --reverse to see why",
                    sifted.fitting[0].name));
  }
}

Candidate candidate_of(const std::shared_ptr<const DicomInput>& input, const DicomSeries& series,
                       const Job& job) {
  return {fmt::format("series {}", series.number),
          [input, &series] { return header_of_series(input, series, {}); },
          [input, &series, &job] { return header_of_series(input, series, job.execution); }};
}

ReversedSearch search_dicom(const Scan& scan, Job& job) {
  const auto& input = scan.header.dicom;
  const DicomSeries& own = choose_series(*input, scan.header.dicom_series);
  std::vector<Candidate> weighted, unweighted;
  std::optional<std::int64_t> twin;
  for (const DicomSeries& series : input->series) {
    if (&series == &own || series.study != own.study) continue;
    (series.is_weighted ? weighted : unweighted).push_back(candidate_of(input, series, job));
    const bool is_twin = series.is_weighted && order_onto(series.header.image.grid, scan.image.grid) &&
                         values_of(series.header.keys, "PhaseEncodingDirection") ==
                             values_of(own.header.keys, "PhaseEncodingDirection");
    if (is_twin) twin = series.number;
  }
  // b=0 volumes measure the field for every series on their grid, but a whole series is the other half of
  // one.
  const Sifted whole = sift_candidates(weighted, scan);
  if (!whole.fitting.empty() && !twin) return take_only_one(whole, "", scan, job);
  Sifted sifted = sift_candidates(unweighted, scan);
  sifted.objections.insert(sifted.objections.end(), whole.objections.begin(), whole.objections.end());
  for (const Candidate& candidate : whole.fitting)
    sifted.objections.push_back(fmt::format("{} could as well belong to series {}", candidate.name, *twin));
  return take_only_one(sifted, "the DICOM files hold no other diffusion or b=0 series of this examination",
                       scan, job);
}

/// The keys that tie images together, which are on no list and reach no output.
HeaderKeys linking_keys(const Path& image) {
  HeaderKeys merged;
  for (const Path& sidecar : sidecars_of(image)) {
    HeaderKeys keys = read_sidecar_keys(sidecar);
    keys.merge(merged);
    merged = std::move(keys);
  }
  return merged;
}

/// An entry is a path from the subject's folder, or a BIDS URI. One with a dataset's name is of another.
bool is_intended_for(const HeaderKeys& keys, const Path& scan) {
  return std::ranges::any_of(values_of(keys, "IntendedFor"), [&](std::string entry) {
    replace_all(entry, "\\", "/");
    if (entry.starts_with("bids:") && !entry.starts_with("bids::")) return false;
    // Both lie in one session, and a name holds its subject and session.
    return stem_of_image(entry) == stem_of_image(scan);
  });
}

bool share_a_value(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

std::set<std::string> entities_starting(const BidsName& name, std::string_view starts, bool keeps) {
  std::set<std::string> entities = name.entities;
  std::erase_if(entities, [&](const std::string& entity) {
    return keeps != std::ranges::any_of(words(starts),
                                        [&](std::string_view start) { return entity.starts_with(start); });
  });
  return entities;
}

/// The diffusion scans and echo-planar field maps of the same session and the same processing.
std::vector<std::pair<Path, BidsName>> images_of_session(const Path& scan, const BidsName& own) {
  constexpr std::string_view kMustMatch = "sub- ses- desc- space-";
  const Path folder = bids_levels(scan).front();
  std::vector<Path> folders{folder};
  if (folder.filename() == "dwi") folders.push_back(folder.parent_path() / "fmap");
  std::vector<std::pair<Path, BidsName>> images;
  for (const Path& each : folders) {
    for (const std::string& file : file_names_in(each)) {
      const auto name = is_named_as_image(file) ? parse_bids_name(stem_of_image(file)) : std::nullopt;
      if (name && stem_of_image(file) != stem_of_image(scan) &&
          entities_starting(*name, kMustMatch, true) == entities_starting(own, kMustMatch, true) &&
          (entities_starting(*name, "part-", true).empty() || name->entities.contains("part-mag"))) {
        images.emplace_back(each / file, *name);
      }
    }
  }
  return images;
}

ReversedSearch search_bids(const Scan& scan, const BidsName& own, Job& job) {
  const Path& path = scan.header.path;
  const HeaderKeys own_keys = linking_keys(path);
  const std::vector<std::string>& sources = values_of(own_keys, "B0FieldSource");
  // By falling strength of their tie to the scan.
  std::vector<Candidate> identified, intended, namesakes;
  std::vector<std::string> untied;
  for (const auto& [file, name] : images_of_session(path, own)) {
    const Candidate candidate{file.filename(), [image = file] { return read_image_header(image, {}); },
                              [image = file, &job] { return read_image_header(image, job.execution); }};
    HeaderKeys keys;
    try {
      keys = linking_keys(file);
    } catch (const Error&) {
      untied.push_back(fmt::format("the sidecar of {} cannot be read", candidate.name));
      continue;
    }
    const std::vector<std::string>& fields = values_of(keys, "B0FieldIdentifier");
    const bool is_for_others =
        !values_of(keys, "IntendedFor").empty() || (!sources.empty() && !fields.empty());
    if (share_a_value(fields, sources) || share_a_value(fields, values_of(own_keys, "B0FieldIdentifier"))) {
      identified.push_back(candidate);
    } else if (is_intended_for(keys, path)) {
      intended.push_back(candidate);
    } else if (name.suffix == "dwi" && !is_for_others &&
               entities_starting(name, "dir- part-", false) == entities_starting(own, "dir- part-", false)) {
      namesakes.push_back(candidate);
    } else if (name.suffix == "epi") {
      untied.push_back(
          fmt::format("no IntendedFor or B0FieldIdentifier ties {} to this scan", candidate.name));
    }
  }
  Sifted sifted;
  std::vector<std::string> objections;
  for (const std::vector<Candidate>* candidates : {&identified, &intended, &namesakes}) {
    sifted = sift_candidates(*candidates, scan);
    objections.insert(objections.end(), sifted.objections.begin(), sifted.objections.end());
    if (!sifted.fitting.empty() || sifted.has_unread) break;
  }
  objections.insert(objections.end(), untied.begin(), untied.end());
  sifted.objections = std::move(objections);
  return take_only_one(sifted, "its session has no scan of the same name but for dir-, and no fmap/*_epi",
                       scan, job);
}

/// The only series, or else the only one that is opposite to the scan.
ImageHeader header_of_named_dicom(const Path& path, const Scan& scan, Job& job) {
  const bool is_converted = scan.header.dicom && scan.header.dicom->path == path;
  const auto input = is_converted ? scan.header.dicom
                                  : job.timed("read", [&] { return convert_dicom(path, job.execution); });
  if (input->series.empty()) choose_series(*input, std::nullopt);
  std::vector<Candidate> candidates;
  std::vector<std::string> shown;
  for (const DicomSeries& series : input->series) {
    if (!is_converted || series.number != scan.header.dicom_series)
      candidates.push_back(candidate_of(input, series, job));
    shown.push_back(describe_series(series));
  }
  if (candidates.size() > 1) candidates = sift_candidates(candidates, scan).fitting;
  if (candidates.size() == 1) return candidates[0].open();
  throw file_error(
      path,
      fmt::format("it is not clear which of its series is the reversed one: {}", fmt::join(shown, "; ")),
      "Convert that one with `tracta dwi convert --series N`, and give the result");
}

}  // namespace

ReversedSearch find_reversed_series(const Scan& scan, Job& job) {
  const std::vector<PhaseEncoding>& encodings = scan.acquisition.phase_encodings;
  if (!common_direction(scan.acquisition)) {
    return none_because(encodings.empty() || encodings[0].sign == 0
                            ? "the scan does not state the direction of its phase encoding"
                            : "the scan's own volumes differ in their phase encoding");
  }
  if (scan.header.dicom) return search_dicom(scan, job);
  const std::string stem = stem_of_image(scan.header.path);
  const auto name = parse_bids_name(stem);
  if (scan.header.storage.files.empty() || !name || !stem.starts_with("sub-"))
    return none_because(
        "none was given with --reverse, and the scan is neither DICOM nor named as BIDS asks");
  try {
    return search_bids(scan, *name, job);
  } catch (const Error&) {
    throw_if_cancelled(job.execution);
    return none_because("the scan's own sidecar cannot be read");
  }
}

Scan load_reversed_series(const Path& path, const Scan& scan, Job& job) {
  std::error_code missing;
  const ImageHeader header = is_directory(path, missing) || is_dicom_file(path)
                                 ? header_of_named_dicom(path, scan, job)
                                 : read_image_header(path, job.execution);
  if (const auto order = order_onto(header.image.grid, scan.image.grid))
    return load_onto(header, *order, scan, job);
  const Grid& grid = header.image.grid;
  throw file_error(
      path,
      fmt::format("its {} voxels do not lie where the scan's {} do", fmt::join(grid.size, " x "),
                  fmt::join(scan.image.grid.size, " x ")),
      "Give a reversed series that was acquired with the scan's own slices, or regrid it to the scan");
}

}  // namespace tracta::mri

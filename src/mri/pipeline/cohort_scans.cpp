#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/core/text.hpp"
#include "mri/pipeline/cohort_reading.hpp"
#include "mri/pipeline/cohort_step.hpp"
#include "mri/pipeline/region_table.hpp"

namespace tracta::mri {
namespace {

/// What follows `key` in a name such as sub-01. Empty for any other name.
std::string label_after(std::string_view key, std::string_view name) {
  return std::string(name.starts_with(key) ? name.substr(key.size()) : "");
}

std::string without_subject_key(std::string_view name) {
  const std::string label = label_after("sub-", name);
  return label.empty() ? std::string(name) : label;
}

/// Such as acq-hires or acq-hires_rec-norm.
bool is_entity_list(std::string_view name) {
  return std::ranges::all_of(split(name, '_'), [](std::string_view entity) {
    const std::size_t dash = entity.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
    return dash > 0 && dash < entity.size() - 1 && !entity.empty() && entity[dash] == '-';
  });
}

Path whole_path(const Path& folder) { return (absolute(folder) / "").lexically_normal().parent_path(); }

/// With the links that lead nowhere, which may have been a subject's.
std::vector<Path> folders_within(const Path& folder, std::error_code& error) {
  std::vector<Path> folders;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code unknown;
    if (!entry->path().filename().native().starts_with('.') &&
        (entry->is_directory(unknown) || !entry->exists(unknown)))
      folders.push_back(entry->path());
  }
  std::ranges::sort(folders);
  return folders;
}

class CohortSearch {
 public:
  void add_given(const Path& folder) {
    std::error_code error;
    const std::vector<Path> children = folders_within(folder, error);
    if (error) throw system_error(folder, "read this folder", error.value());
    const std::size_t results_before = results_seen_;
    const Found place = place_of(folder);
    if (!place.scan.subject.empty() && place.part.empty()) {
      add_below(place);
    } else if (holds_scan_results(folder)) {
      add(place);
    }
    for (const Path& child : children) {
      if (const std::string label = label_after("sub-", child.filename().native()); !label.empty())
        add_below({{.subject = label, .folder = child}});
    }
    if (results_seen_ == results_before) {
      throw file_error(
          folder, "it holds no quality.json of a scan, itself or in folders such as sub-01",
          "Give the results of `tracta run`, `dti run` or `dwi clean`, as in results or results/*/");
    }
  }

  std::vector<CohortScan> scans() && {
    name_loose_folders();
    std::map<std::pair<std::string, std::string>, std::size_t> uses;
    for (const Found& found : found_) ++uses[{found.scan.subject, found.scan.session}];
    std::vector<CohortScan> scans;
    for (auto& [scan, part] : found_) {
      if (!part.empty() && (is_entity_list(part) || uses[{scan.subject, scan.session}] > 1))
        scan.session += (scan.session.empty() ? "" : "_") + part;
      scans.push_back(std::move(scan));
    }
    return scans;
  }

 private:
  struct Found {
    /// Its subject is empty where it lies in no subject's folder.
    CohortScan scan;
    /// The name of a folder within the session's. Entities such as acq-hires always join the session's label,
    /// and a name such as dti only where the session has another scan.
    std::string part;
  };

  /// Where a subject's or a session's folder has this one in it.
  static Found child_of(const CohortScan& parent, const Path& folder, const std::string& name) {
    Found child{{parent.subject, parent.session, folder}};
    if (const std::string label = label_after("ses-", name); !label.empty() && parent.session.empty()) {
      child.scan.session = label;
    } else {
      child.part = name;
    }
    return child;
  }

  /// By its own name and by those of the two folders above it.
  static Found place_of(const Path& folder) {
    const Path path = whole_path(folder), parent = path.parent_path();
    const auto subject_of = [](const Path& one) { return label_after("sub-", one.filename().native()); };
    if (!subject_of(path).empty()) return {{.subject = subject_of(path), .folder = folder}};
    if (!subject_of(parent).empty()) return child_of({subject_of(parent)}, folder, path.filename());
    const CohortScan above{subject_of(parent.parent_path()), label_after("ses-", parent.filename().native())};
    if (!above.subject.empty() && !above.session.empty()) return child_of(above, folder, path.filename());
    return {{.folder = folder}};
  }

  /// The same scan may be reached through two of the folders given.
  void add(Found found) {
    if (holds_scan_results(found.scan.folder)) ++results_seen_;
    if (seen_.insert(whole_path(found.scan.folder)).second) found_.push_back(std::move(found));
  }

  /// A subject or a session without any results is a scan too, which fails, so that nobody is lost unseen.
  void add_below(const Found& place) {
    std::error_code unreadable;
    bool has_scans_below = false;
    for (const Path& folder : folders_within(place.scan.folder, unreadable)) {
      const std::string name = folder.filename();
      const Found child = child_of(place.scan, folder, name);
      if (name.starts_with("ses-") && place.scan.session.empty()) {
        add_below(child);
      } else if (!name.starts_with("sub-") && holds_scan_results(folder)) {
        add(child);
      } else {
        continue;
      }
      has_scans_below = true;
    }
    if (!has_scans_below || holds_scan_results(place.scan.folder)) add(place);
  }

  void name_loose_folders() {
    std::vector<Path> folders;
    for (const Found& found : found_) {
      if (found.scan.subject.empty()) folders.push_back(found.scan.folder);
    }
    const std::vector<Subject> subjects = subjects_in(folders);
    auto subject = subjects.begin();
    for (Found& found : found_) {
      if (found.scan.subject.empty()) found.scan.subject = without_subject_key((subject++)->name);
    }
  }

  std::vector<Found> found_;
  std::set<Path> seen_;
  std::size_t results_seen_ = 0;
};

}  // namespace

std::vector<CohortScan> find_cohort_scans(std::span<const Path> folders) {
  CohortSearch search;
  for (const Path& folder : folders) search.add_given(folder);
  return std::move(search).scans();
}

void fail_cohort_subject(std::vector<CohortScan>& scans, std::string_view subject, std::string message) {
  const std::string label = without_subject_key(subject);
  std::erase_if(scans, [&](const CohortScan& scan) { return scan.subject == label; });
  scans.push_back({.subject = label, .failure = std::move(message)});
}

}  // namespace tracta::mri

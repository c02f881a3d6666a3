#include "mri/pipeline/study_results.hpp"

#include <algorithm>
#include <set>

#include "base/core/result_folder.hpp"
#include "mri/pipeline/run_stamp.hpp"
#include "mri/volume_io/bids.hpp"

namespace tracta::mri {
namespace {

Error of_another_study(const Path& folder) {
  return file_error(folder, "it holds the results of a scan of another study",
                    "Choose another folder with -o, or add --force to replace them");
}

/// A user's own run on one scan has a stamp too, but one without sources.
bool is_from_a_dataset(const Path& folder) {
  const std::optional<RunStamp> stamp = read_run_stamp(folder);
  return stamp ? !stamp->sources.is_null() : is_taken(folder / kFailureFile);
}

/// The folder itself, and those within it that are named by entities and are no sessions.
std::vector<Path> places_in_session(const Path& results, const Path& session) {
  std::vector<Path> places{session};
  for (const std::string& name : file_names_in(results / session)) {
    if (name == "dwi" || (name.find('-') != std::string::npos && !name.starts_with("ses-")))
      places.push_back(session / name);
  }
  std::erase_if(places, [&](const Path& place) { return !is_from_a_dataset(results / place); });
  return places;
}

Path session_of(const StudyScan& scan) {
  const std::string name = scan.place.filename();
  return name.starts_with("sub-") || name.starts_with("ses-") ? scan.place : scan.place.parent_path();
}

}  // namespace

void refuse_foreign_results(const StudyLayout& layout, std::span<const StudyScan> scans,
                            const StudyContext& study, const Execution& execution) {
  if (std::error_code missing; equivalent(study.dataset, study.results, missing))
    throw UsageError(
        "-o names the dataset itself. Choose another folder, such as derivatives/tracta within it.");
  refuse_other_kind(study.results, ResultKind::cohort);
  if (study.is_forced) return;
  const nlohmann::json name_alone = describe_sources(study.dataset, {}, execution);
  for (const StudyScan& scan : scans) {
    const Path folder = study.results / scan.place;
    const std::optional<RunStamp> earlier = read_run_stamp(folder);
    if (!earlier || are_of_one_study(name_alone, earlier->sources) ||
        are_of_one_study(describe_sources(study.dataset, scan.sources, execution), earlier->sources))
      continue;
    throw of_another_study(folder);
  }
  // Even a study with other subjects would lose its tables.
  const auto has_run = [&](const StudyScan& scan) { return is_taken(study.results / scan.place / kRunFile); };
  if (!study.plan.settings.joins_cohort || std::ranges::any_of(layout.scans, has_run)) return;
  for (const std::string& place : results_without_scans(layout, study.results)) {
    const std::optional<RunStamp> earlier = read_run_stamp(study.results / place);
    if (earlier && !are_of_one_study(name_alone, earlier->sources))
      throw of_another_study(study.results / place);
  }
}

void mark_superseded_results(std::span<const StudyScan> scans, const Path& results) {
  std::set<Path> places, sessions;
  for (const StudyScan& scan : scans) {
    places.insert(scan.place);
    sessions.insert(session_of(scan));
  }
  for (const Path& session : sessions) {
    for (const Path& place : places_in_session(results, session)) {
      const Path mark = results / place / kSupersededFile;
      if (places.contains(place) && is_taken(mark)) std::filesystem::remove(mark);
      if (places.contains(place) || is_taken(mark)) continue;
      Outputs outputs(false);
      outputs.create_unrecorded(mark).write(
          "This session's series now make other scans, so no cohort takes these results.\n");
      outputs.commit();
    }
  }
}

std::vector<std::string> results_without_scans(const StudyLayout& layout, const Path& results) {
  std::set<Path> known;
  for (const StudyScan& scan : layout.scans) known.insert(session_of(scan));
  std::vector<std::string> places;
  const auto look_in = [&](const Path& session) {
    if (known.contains(session)) return;
    for (const Path& place : places_in_session(results, session)) {
      if (holds_scan_results(results / place)) places.push_back(place);
    }
  };
  for (const std::string& subject : file_names_in(results)) {
    if (!subject.starts_with("sub-")) continue;
    look_in(subject);
    for (const std::string& session : file_names_in(results / subject)) {
      if (session.starts_with("ses-")) look_in(Path(subject) / session);
    }
  }
  return places;
}

}  // namespace tracta::mri

#include "mri/pipeline/study_pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "base/core/address_space.hpp"
#include "base/core/progress.hpp"
#include "base/core/result_folder.hpp"
#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "base/core/usable_memory.hpp"
#include "mri/pipeline/cohort_step.hpp"
#include "mri/pipeline/recorded_job.hpp"
#include "mri/pipeline/run_stamp.hpp"
#include "mri/pipeline/study_results.hpp"

namespace tracta::mri {
namespace {

std::vector<StudyScan> chosen_scans(const StudyLayout& layout, const std::vector<std::string>& subjects) {
  std::vector<std::string> labels;
  for (const std::string& list : subjects) {
    for (std::string_view label : words(list, ", ")) {
      label = trimmed(label, "/");
      labels.emplace_back(lower_case(label).starts_with("sub-") ? label.substr(4) : label);
    }
  }
  if (labels.empty() && !subjects.empty()) throw UsageError("--subjects names nobody.");
  if (layout.only_subject && !labels.empty())
    throw UsageError("give either a subject's folder or --subjects, not both.");
  if (layout.only_subject) labels.push_back(*layout.only_subject);
  for (const std::string& label : labels) {
    if (std::ranges::count(layout.scans, label, &StudyScan::subject) > 0) continue;
    throw file_error(layout.root, fmt::format("it has no subject {} with a diffusion scan", excerpt(label)),
                     fmt::format("Give labels as its folders have them, such as {}",
                                 excerpt(layout.scans.front().subject)));
  }
  std::vector<StudyScan> scans = layout.scans;
  std::erase_if(scans, [&](const StudyScan& scan) {
    return !labels.empty() && std::ranges::count(labels, scan.subject) == 0;
  });
  return scans;
}

unsigned scans_at_once(std::span<const StudyScan> scans, const RunSettings& settings, double memory_gib,
                       const Execution& execution) {
  const std::uint64_t allowed = memory_gib > 0
                                    ? static_cast<std::uint64_t>(memory_gib * (1 << 30))
                                    : std::min(usable_memory_bytes() / 5 * 4, spare_address_space());
  std::vector<std::uint64_t> needs;
  for (const StudyScan& scan : scans) needs.push_back(memory_for_scan(scan, settings));
  // Any of them may meet, the largest too.
  std::ranges::sort(needs, std::greater());
  unsigned count = 1;
  for (std::uint64_t sum = needs[0]; count < std::min<std::size_t>(needs.size(), thread_count(execution));
       ++count) {
    sum += needs[count];
    if (sum > allowed) break;
  }
  return count;
}

std::vector<ScanOutcome> update_scans(std::span<const StudyScan> scans, const StudyContext& study,
                                      unsigned at_once, const Execution& execution) {
  std::vector<ScanOutcome> outcomes(scans.size());
  Progress progress(execution, "Running the scans", scans.size());
  std::mutex warning;
  const unsigned threads = thread_count(execution);
  parallel_for(at_once, scans.size(), [&](std::size_t index, unsigned) {
    Execution own = without_progress(execution);
    // The last scans take the threads of those that have ended.
    const auto sharing = static_cast<unsigned>(std::min<std::size_t>(at_once, scans.size() - index));
    own.threads = (threads + sharing - 1) / sharing;
    own.on_warning = [&](std::string_view message) {
      const std::scoped_lock lock(warning);
      warn(execution, fmt::format("{}: {}", scans[index].place.string(), message));
    };
    outcomes[index] = update_scan(scans[index], study, own);
    progress.advance(1);
  });
  return outcomes;
}

StudyResult account_of_scans(std::span<const StudyScan> scans, std::span<const ScanOutcome> outcomes) {
  constexpr std::array kKinds{"done", "current", "failed"};
  StudyResult result;
  auto& [figures, lines] = result.summary;
  std::array<std::size_t, kKinds.size()> counts{};
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const auto& [kind, account, stage_seconds] = outcomes[index];
    const std::string place = scans[index].place;
    ++counts.at(static_cast<std::size_t>(kind));
    figures["scans"].push_back({{"subject", scans[index].subject},
                                {"session", scans[index].session},
                                {"folder", place},
                                {"status", kKinds.at(static_cast<std::size_t>(kind))},
                                {"account", account}});
    for (const auto& [stage, seconds] : stage_seconds) figures["scans"].back()["seconds"][stage] = seconds;
    if (kind == ScanOutcome::Kind::done) lines.push_back(fmt::format("{}: {}", place, account));
    if (kind == ScanOutcome::Kind::failed) result.failure += fmt::format("\n  {}: {}", place, account);
  }
  lines.push_back(fmt::format("Of {}, {} done, {} up to date already and {} failed.",
                              count_of(scans.size(), "scan"), counts[0], counts[1], counts[2]));
  if (counts[2] > 0)
    result.failure =
        fmt::format("{} of {} failed:{}", counts[2], count_of(scans.size(), "scan"), result.failure);
  return result;
}

/// With the scans that earlier runs did, so that naming some subjects drops no other from the tables.
Summary join_study(const StudyLayout& layout, std::span<const StudyScan> scans,
                   std::span<const ScanOutcome> outcomes, const StudyContext& study,
                   const Execution& execution) {
  std::vector<CohortScan> cohort;
  std::vector<std::string> unlike;
  for (const StudyScan& scan : layout.scans) {
    const Path folder = study.results / scan.place;
    const auto chosen = std::ranges::find(scans, scan.place, &StudyScan::place);
    const std::optional<RunStamp> stamp = read_run_stamp(folder);
    const bool has_note = is_taken(folder / kFailureFile);
    if (chosen == scans.end() && !stamp && !has_note) continue;
    cohort.push_back({scan.subject, scan.session, folder});
    if (has_note) continue;
    if (chosen != scans.end() && outcomes[chosen - scans.begin()].kind == ScanOutcome::Kind::failed) {
      cohort.back().failure = "It failed, and its folder could not be written.";
    } else if (stamp && stamp->settings != study.plan.description()) {
      unlike.push_back(scan.place);
    }
  }
  const std::optional<ResultRecord> earlier = read_record(study.results / kRecordFile);
  RecordedJob recorded(study.command, study.is_forced || earlier, execution);
  if (!unlike.empty())
    warn(recorded.job().execution, fmt::format("the tables hold scans that were run with other settings: {}. "
                                               "Run again without --subjects to bring them into line.",
                                               fmt::join(unlike, ", ")));
  if (const auto left = results_without_scans(layout, study.results); !left.empty())
    warn(recorded.job().execution, fmt::format("the dataset no longer has {}. Their results stay, but are "
                                               "not in the tables. `tracta cohort` would take them.",
                                               fmt::join(left, ", ")));
  const CohortStep step = write_cohort(std::move(cohort), study.results, {}, recorded.job());
  recorded.commit();
  return {{{"cohort", step.summary.figures}}, step.summary.lines};
}

}  // namespace

StudyResult run_study(const Path& input, const Path& folder, const RunPlan& plan,
                      const StudySettings& settings, const Execution& execution) {
  const StudyLayout layout = lay_out_study(input);
  const std::vector<StudyScan> scans = chosen_scans(layout, settings.subjects);
  const StudyContext study{plan, layout.root, folder, settings.command, settings.is_forced};
  refuse_foreign_results(layout, scans, study, execution);
  for (const std::string& name : layout.misnamed)
    warn(execution, fmt::format("left out {}, since the name of a scan must end in _dwi.", name));
  // Beforehand, since a job that fails removes the folders that it made, which another may be about to use.
  for (const StudyScan& scan : scans) {
    std::error_code error;
    create_directories((folder / scan.place).parent_path(), error);
    if (error && !is_taken(folder / ".")) throw system_error(folder, "make this folder", error.value());
  }
  try {
    const unsigned at_once = scans_at_once(scans, plan.settings, settings.memory_gib, execution);
    const std::vector<ScanOutcome> outcomes = update_scans(scans, study, at_once, execution);
    mark_superseded_results(scans, folder);
    StudyResult result = account_of_scans(scans, outcomes);
    result.summary.figures["scans_at_once"] = at_once;
    if (scans.size() == layout.scans.size() && !layout.subjects_without.empty())
      result.summary.lines.push_back(fmt::format("These subjects have no diffusion scan: {}.",
                                                 fmt::join(layout.subjects_without, ", ")));
    if (plan.settings.joins_cohort) result.summary.add(join_study(layout, scans, outcomes, study, execution));
    return result;
  } catch (const Cancelled&) {
    throw StudyCancelled();
  }
}

}  // namespace tracta::mri

#include "mri/pipeline/study_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/core/input_watch.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/inputs.hpp"
#include "mri/pipeline/recorded_job.hpp"
#include "mri/pipeline/run_pipeline.hpp"
#include "mri/pipeline/run_stamp.hpp"
#include "mri/volume_io/image_file.hpp"

namespace tracta::mri {
namespace {

/// A result that a user has changed is theirs, and no reason to make it again.
bool has_all_its_files(const Path& folder) {
  const std::optional<ResultRecord> record = read_record(folder / kRecordFile);
  return record && std::ranges::all_of(record->files, [&](const RecordedFile& file) {
           std::error_code missing;
           return file_size(folder / file.name, missing) > 0 && !missing;
         });
}

bool can_join_cohort(const Path& folder) {
  try {
    read_scan_results(folder);
    return true;
  } catch (const Error&) {
    return false;
  }
}

ScanOutcome compute_scan(const StudyScan& scan, const StudyContext& study, const Execution& execution) {
  const Path folder = study.results / scan.place;
  const RunSettings& settings = study.plan.settings;
  if (scan.fault) throw Error(*scan.fault);
  restore_folder(folder);
  const RunStamp stamp{study.plan.description(), describe_sources(study.dataset, scan.sources, execution)};
  const std::optional<RunStamp> earlier = read_run_stamp(folder);
  if (!study.is_forced && earlier && is_same_work(*earlier, stamp) && has_all_its_files(folder) &&
      can_join_cohort(folder))
    return {ScanOutcome::Kind::current};

  const std::optional<ResultRecord> record = read_record(folder / kRecordFile);
  const bool is_ours = earlier ? are_of_one_study(stamp.sources, earlier->sources)
                               : record && kind_of(*record) == ResultKind::whole_run;
  RecordedJob recorded(study.command, study.is_forced || is_ours, execution);
  Job& job = recorded.job();
  if (study.plan.bundles) protect_atlas(*study.plan.bundles, job);
  RunPipeline pipeline(study.plan, folder, job, stamp.sources);
  std::vector<ImageHeader> series;
  series.reserve(scan.series.size());
  for (const Path& path : scan.series) series.push_back(load_header(path, job));
  const bool takes_reversed = settings.undistorts() && settings.clean.finds_reversed;
  SeriesPair pair = join_series(series, takes_reversed, job);
  std::vector<std::string> account = pair.summary.lines;
  account.push_back(pipeline.run(std::move(pair), recorded.provenance()).verdict.words);
  recorded.commit();
  return {ScanOutcome::Kind::done, fmt::to_string(fmt::join(account, " ")),
          recorded.provenance()().stage_seconds};
}

void leave_failure_note(const Path& folder, const std::string& note, const Execution& execution) {
  try {
    Outputs outputs(true);
    outputs.hold_folder(folder);
    outputs.create_unrecorded(folder / kFailureFile).write(note + "\n");
    outputs.commit();
  } catch (const Error& error) {
    warn(execution, error.what());
  }
}

}  // namespace

std::uint64_t memory_for_scan(const StudyScan& scan, const RunSettings& settings) {
  // Its samples as read and as floats, then the maps, FODs and working volumes, the fibres' lobes, and the
  // registration and the report, which hardly depend on the scan.
  constexpr std::uint64_t kSampleBytes = 9, kVoxelBytes = 700, kSeedBytes = 300, kFixedBytes = 200 << 20;
  std::uint64_t samples = 0, voxels = 0;
  for (const Path& path : scan.series) {
    try {
      const Image image = read_image_header(path, {}).image;
      samples += sample_count(image);
      voxels = image.grid.voxel_count();
    } catch (const Error&) {
      return kFixedBytes;
    }
  }
  return kSampleBytes * samples + kVoxelBytes * voxels + kSeedBytes * settings.seeds + kFixedBytes;
}

ScanOutcome update_scan(const StudyScan& scan, const StudyContext& study, const Execution& execution) {
  const Path folder = study.results / scan.place;
  ScanOutcome outcome;
  try {
    watch_inputs([&] { outcome = compute_scan(scan, study, execution); });
    std::filesystem::remove(folder / kFailureFile);
    return outcome;
  } catch (const std::bad_alloc&) {
    outcome = {
        .account =
            "out of memory. Lower --memory, so that fewer scans run at once, or use a larger machine."};
  } catch (const std::exception& error) {
    outcome = {.account = error.what()};
  }
  throw_if_cancelled(execution);
  // The note reaches the cohort's report, which is mailed.
  std::string note = outcome.account;
  std::array roots{study.dataset, study.results, absolute(study.dataset).lexically_normal(),
                   absolute(study.results).lexically_normal()};
  // One may be the end of another.
  std::ranges::sort(roots, std::greater(), [](const Path& root) { return root.native().size(); });
  for (const Path& root : roots) replace_all(note, (root / "sub-").native(), "sub-");
  for (const Path& source : scan.sources)
    replace_all(note, absolute(source).lexically_normal().native(), source.filename().native());
  leave_failure_note(folder, note, execution);
  return outcome;
}

}  // namespace tracta::mri

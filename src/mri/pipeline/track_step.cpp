#include "mri/pipeline/track_step.hpp"

#include <fmt/core.h>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/fibre_record.hpp"
#include "mri/tracking/options.hpp"
#include "mri/tracking/seeding.hpp"
#include "mri/tracts/measures.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume_io/points_file.hpp"

namespace tracta::mri {
namespace {

Region load_seed_region(const RegionSource& source, Job& job) {
  Region region = load_region(source, job);
  const auto* mask = std::get_if<std::shared_ptr<const Mask>>(&region);
  if (mask != nullptr && count_inside(**mask) == 0) {
    throw file_error(source.text, "the seed region is empty",
                     "Give a mask that has a voxel set, or a label that occurs in it");
  }
  return region;
}

void warn_of_few_fibres(const TrackSummary& tracking, const TrackOptions& options,
                        const Execution& execution) {
  if (tracking.fibres == 0 && options.shard.count == 1) {
    warn(execution, fmt::format("no fibre was kept. Check the regions, {} and --min-length.",
                                options.algorithm == Algorithm::tensor ? "--fa-stop" : "--cutoff"));
  } else if (tracking.fibres < options.select) {
    warn(execution,
         fmt::format("only {} of the {} fibres were found. {}.", with_commas(tracking.fibres),
                     with_commas(options.select),
                     options.seed_points.empty() ? "Raise --seeds" : "Each seed point gives at most one"));
  }
}

Summary summary_of(const TrackSummary& tracking, double length_mm, const TrackOptions& options,
                   const OutputFile* file) {
  const double mean_length = tracking.fibres == 0 ? 0 : length_mm / static_cast<double>(tracking.fibres);
  Summary summary;
  summary.figures["device"] = tracking.device;
  summary.figures["tracking"] = {{"device", tracking.device},
                                 {"seeds", tracking.seeds},
                                 {"fibres", tracking.fibres},
                                 {"points", tracking.points},
                                 {"step_mm", tracking.step},
                                 {"min_length_mm", options.min_length_mm},
                                 {"max_length_mm", options.max_length_mm},
                                 {"mean_length_mm", mean_length}};
  summary.lines.push_back(fmt::format("Tracked {} of mean length {:.3g} mm from {}, on {}{}.",
                                      count_of(tracking.fibres, "fibre"), mean_length,
                                      count_of(tracking.seeds, "seed"), tracking.device,
                                      file != nullptr ? ", into " + file->destination().string() : ""));
  return summary;
}

}  // namespace

TrackPlan plan_tracking(const TrackSettings& settings, Job& job) {
  TrackPlan plan{settings.options};
  TrackOptions& options = plan.options;
  if (settings.seed_region && (settings.seed_file || !options.seed_points.empty()))
    throw UsageError("give either --seed-mask or --seed-points, not both.");
  check_track_options(options);
  if (settings.seed_region) {
    options.seed_region = load_seed_region(*settings.seed_region, job);
    plan.seeds_name = settings.seed_region->text;
  }
  if (settings.seed_file) options.seed_points = load_points(*settings.seed_file, job);
  if (!options.seed_points.empty()) {
    plan.seeds_name = settings.seed_file.value_or("seed_points");
    if (options.seeds > options.seed_points.size())
      warn(job.execution, "each seed point is tried once, so there are fewer seeds than --seeds.");
  }
  options.include = load_regions(settings.include, "--include", job);
  options.exclude = load_regions(settings.exclude, "--exclude", job);
  return plan;
}

std::vector<Point> load_points(const Path& path, Job& job) {
  job.protect(path);
  return job.timed("read", [&] { return read_points(path); });
}

FibreTracker::FibreTracker(const TensorInput& input, const Job& job)
    : grid_(input.tensor.grid),
      mask_(input.mask),
      checksum_(input.checksum),
      tracker_(job.timed("field", [&] { return Tracker(input.tensor, input.mask, job.execution); })) {}

FibreTracker::FibreTracker(const FodInput& input, const Job& job)
    : grid_(input.fod.grid),
      mask_(input.mask),
      checksum_(input.checksum),
      tracker_(job.timed("field", [&] { return FodTracker(input.fod, input.mask, job.execution); })) {}

TrackSummary FibreTracker::follow(const TrackOptions& options, const FibreSink& sink,
                                  const Execution& execution) const {
  if (const auto* tensors = std::get_if<Tracker>(&tracker_)) return tensors->track(options, sink, execution);
  return std::get<FodTracker>(tracker_).track(FodTrackOptions(options), sink, execution);
}

TrackStep FibreTracker::track(const TrackPlan& plan, OutputFile* file, const FibreSink& sink,
                              const Job& job) const {
  const TrackOptions options = with_lengths(plan.options, grid_, mask_.get());
  check_track_options(options);
  if (!plan.seeds_name.empty()) refuse_seeds_that_miss(options, plan.seeds_name, grid_, mask_.get());
  warn_of_far_regions(options.include, options.exclude, box_around(grid_), "the image", 0, job.execution);
  const FibreHeader header = tracking_header(options, grid_, mask_.get(), checksum_);
  const std::unique_ptr<FibreWriter> writer =
      file != nullptr ? make_fibre_writer(*file, header, job.execution) : nullptr;
  // The chords of arcs differ in length.
  const bool has_even_steps = options.algorithm != Algorithm::probabilistic;
  double length_mm = 0;
  const auto deliver = [&](const FibreBatch& fibres) {
    for (std::size_t i = 0; !has_even_steps && i < fibres.size(); ++i)
      length_mm += fibre_length(fibres.fibre(i), CpuBackend::simd);
    if (writer) writer->write(fibres);
    if (sink) sink(fibres);
  };
  const TrackSummary tracking = job.timed("track", [&] { return follow(options, deliver, job.execution); });
  if (writer) job.timed("write", [&] { writer->finish(); });
  warn_of_few_fibres(tracking, options, job.execution);
  if (has_even_steps) length_mm = tracking.step * static_cast<double>(tracking.points - tracking.fibres);
  return {tracking, header, summary_of(tracking, length_mm, options, file)};
}

}  // namespace tracta::mri

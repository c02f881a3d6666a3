#include <numbers>

#include "base/device/cpu_backend.hpp"
#include "mri/tracking/fod_backends.hpp"
#include "mri/tracking/host_tracing.hpp"
#include "mri/tracking/options.hpp"
#include "tracta/error.hpp"

namespace tracta {

struct FodTracker::State {
  CpuBackend backend;
  mri::FodField field;
  std::shared_ptr<const Mask> mask;
};

FodTracker::FodTracker(const Image& fods, std::shared_ptr<const Mask> mask, const Execution& execution) {
  if (mask) mri::validate_region(mask);
  state_ = std::make_shared<State>(State{choose_cpu_backend(execution),
                                         mri::make_fod_field(fods, mask.get(), execution), std::move(mask)});
}

TrackSummary FodTracker::track(const FodTrackOptions& options, const FibreSink& sink,
                               const Execution& execution) const {
  if (options.algorithm == Algorithm::tensor)
    throw UsageError("a FodTracker follows FODs. Tensors need a Tracker.");
  const Grid& grid = state_->field.grid;
  const Mask* const mask = state_->mask.get();
  const TrackOptions used = mri::with_lengths(options, grid, mask);
  mri::check_track_options(used);
  const mri::TraceJob job = mri::trace_job(used, grid, mask);
  const mri::FodRules rules{state_->field,
                            mask,
                            mask != nullptr ? inverse(mask->grid.voxel_to_world) : Affine{},
                            used.step_mm,
                            used.max_angle_deg * std::numbers::pi / 180,
                            used.cutoff,
                            job.join.max_steps,
                            used.rng_seed};
  const bool is_plain = state_->backend == CpuBackend::reference;
  const mri::TraceHalves trace =
      used.algorithm == Algorithm::probabilistic
          ? mri::TraceHalves(std::bind_front(is_plain ? mri::draw_arcs_reference : mri::draw_arcs_simd,
                                             mri::arc_rules(rules, used.power)))
          : mri::TraceHalves(
                std::bind_front(is_plain ? mri::follow_peaks_reference : mri::follow_peaks_simd, rules));
  TrackSummary summary{.step = used.step_mm, .device = std::string(device_name(state_->backend))};
  mri::trace_on_host(job, trace, sink, execution, summary);
  return summary;
}

}  // namespace tracta

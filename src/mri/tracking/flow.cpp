#include <fmt/core.h>

#include <cmath>

#include "mri/tracking/resident_field.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/error.hpp"

namespace tracta {

struct Flow::State : mri::ResidentField {
  using mri::ResidentField::ResidentField;
};

Flow::Flow(const Image& field, const Execution& execution) {
  mri::validate_image(field, 3, "a vector field");
  state_ = std::make_shared<State>(mri::make_field(field, execution), nullptr, execution);
}

TrackSummary Flow::trace(std::span<const Point> seeds, const FlowOptions& options, const FibreSink& sink,
                         const Execution& execution) const {
  if (!std::isnormal(static_cast<float>(options.step)))
    throw UsageError("the time step must be finite and not 0.");
  const std::uint64_t max_steps = std::uint64_t{options.steps} * (options.both_ways ? 2 : 1);
  if (max_steps >= mri::kMaxFibrePoints)
    throw UsageError(
        fmt::format("a line may have at most {} points. Take fewer steps.", mri::kMaxFibrePoints));

  const mri::FlowRules rules{state_->field(), options.integrator, options.step, options.steps,
                             options.both_ways};
  const mri::TraceJob job{
      {.points = seeds}, seeds.size(), 0, {0, static_cast<std::uint32_t>(max_steps), {{}, {}}}};
  return state_->trace(rules, job, sink, execution);
}

}  // namespace tracta

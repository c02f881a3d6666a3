#include <fmt/core.h>

#include <cmath>

#include "core/limits.hpp"
#include "core/samples.hpp"
#include "device/host_form.hpp"
#include "tracking/host_tracing.hpp"
#include "tracking/trace_forms.hpp"
#include "tracta/error.hpp"

namespace tracta {

struct Flow::State {
  HostForm form;
  Field field;
};

Flow::Flow(const Image& field, const Execution& execution) {
  const HostForm form = choose_host_form(execution);
  validate_image(field, 3, "a vector field");
  state_ = std::make_shared<State>(State{form, make_field(field, execution)});
}

TrackSummary Flow::trace(std::span<const Point> seeds, const FlowOptions& options, const FibreSink& sink,
                         const Execution& execution) const {
  if (!std::isnormal(static_cast<float>(options.step)))
    throw UsageError("the time step must be finite and not 0.");
  const std::uint64_t max_steps = std::uint64_t{options.steps} * (options.both_ways ? 2 : 1);
  if (max_steps >= kMaxFibrePoints)
    throw UsageError(fmt::format("a line may have at most {} points. Take fewer steps.", kMaxFibrePoints));

  const FlowRules rules{state_->field, options.integrator, options.step, options.steps, options.both_ways};
  const TraceJob job{
      {.points = seeds}, seeds.size(), 0, {0, static_cast<std::uint32_t>(max_steps), {{}, {}}}};
  const auto trace = [&](std::span<const Point> chunk, Halves& halves) {
    state_->form == HostForm::simd ? trace_simd(rules, chunk, halves) : trace_reference(rules, chunk, halves);
  };
  TrackSummary summary = trace_on_host(job, trace, sink, execution);
  summary.step = options.step;
  summary.device = device_name(state_->form);
  return summary;
}

}  // namespace tracta

#include "mri/tracking/resident_field.hpp"

#include <algorithm>
#include <mutex>

#include "mri/tracking/device_tracing.hpp"

namespace tracta::mri {
namespace {

/// What `auto` expects of one core. A fibre from a seed in a brain is about 40 mm long, and where only some
/// are selected it takes some ten seeds to find each.
double core_seconds(const TrackRules& rules, const TraceJob& job) {
  const auto seeds =
      static_cast<double>(job.select > 0 && job.select < job.seeds / 10 ? 10 * job.select : job.seeds);
  return seeds * std::min<double>(rules.max_steps, 40 / rules.step_mm) * stage_count(rules.integrator) *
         15e-9;
}

double core_seconds(const FlowRules& rules, const TraceJob& job) {
  return static_cast<double>(job.seeds) * job.join.max_steps * stage_count(rules.integrator) * 8e-9;
}

auto kernel_for(const TrackRules& /*rules*/) { return TRACTA_KERNEL(kTraceProgram, track_fibres); }
auto kernel_for(const FlowRules& /*rules*/) { return TRACTA_KERNEL(kTraceProgram, trace_flow); }

}  // namespace

class ResidentField::Residence {
 public:
  /// Uploads the field to each device that lacks it.
  std::map<const Device*, DeviceField> on(const Placement& placement, const ResidentField& owner) {
    const std::scoped_lock lock(mutex_);
    for (const std::shared_ptr<Device>& device : placement.devices) {
      if (!fields_.contains(device.get()))
        fields_.emplace(device.get(), upload_field(*device, owner.field(), owner.mask()));
    }
    return fields_;
  }

 private:
  std::mutex mutex_;
  std::map<const Device*, DeviceField> fields_;
};

ResidentField::ResidentField(Field field, std::shared_ptr<const Mask> mask, const Execution& execution)
    : field_(std::move(field)),
      mask_(std::move(mask)),
      device_(execution.device),
      residence_(std::make_unique<Residence>()) {
  residence_->on(place_job(execution), *this);
}

ResidentField::~ResidentField() = default;

template <class Rules>
TrackSummary ResidentField::trace_placed(const Rules& rules, const TraceJob& job, const FibreSink& sink,
                                         Execution execution) const {
  execution.device = device_;
  // If the CPU takes over from a GPU, it goes on from the first seed that the sink has not had.
  TrackSummary summary;
  run_placed(execution, core_seconds(rules, job), [&](const Placement& placement) {
    const TraceHalves on_host = [&](std::uint64_t /*first*/, std::span<const Point> seeds, Halves& halves) {
      placement.host == CpuBackend::reference ? trace_reference(rules, seeds, halves)
                                              : trace_simd(rules, seeds, halves);
    };
    const std::string earlier = summary.seeds > 0 ? summary.device + "," : "";
    summary.device = earlier + placement.names().front();
    if (placement.devices.empty()) return trace_on_host(job, on_host, sink, execution, summary);
    trace_on_devices(
        {job, residence_->on(placement, *this), kernel_for(rules), trace_settings(rules, job.join), on_host},
        placement, sink, execution, summary);
  });
  return summary;
}

TrackSummary ResidentField::trace(const TrackRules& rules, const TraceJob& job, const FibreSink& sink,
                                  const Execution& execution) const {
  TrackSummary summary = trace_placed(rules, job, sink, execution);
  summary.step = rules.step_mm;
  return summary;
}

TrackSummary ResidentField::trace(const FlowRules& rules, const TraceJob& job, const FibreSink& sink,
                                  const Execution& execution) const {
  TrackSummary summary = trace_placed(rules, job, sink, execution);
  summary.step = rules.step;
  return summary;
}

}  // namespace tracta::mri

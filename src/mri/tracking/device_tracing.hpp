#pragma once

#include <map>

#include "base/device/device.hpp"
#include "base/device/placement.hpp"
#include "mri/tracking/host_tracing.hpp"
#include "mri/tracking/kernel_arguments.hpp"

namespace tracta::mri {

/// A field and its mask, on one device. The mask is empty where there is none.
struct DeviceField {
  Buffer<kernels::float4> cells;
  Buffer<std::uint8_t> mask;
};

DeviceField upload_field(Device& device, const Field& field, const Mask* mask);

struct DeviceTraceJob {
  const TraceJob& job;
  const std::map<const Device*, DeviceField>& fields;
  Kernel<decltype(kernels::track_fibres)> kernel;
  kernels::TraceSettings settings;
  /// For the host's chunks, if it is placed too.
  const TraceHalves& on_host;
};

/// As trace_on_host, and also names in the summary the devices that did the work.
void trace_on_devices(const DeviceTraceJob& task, const Placement& placement, const FibreSink& sink,
                      const Execution& execution, TrackSummary& summary);

}  // namespace tracta::mri

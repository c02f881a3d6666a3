// The records and signatures of the tracking kernels, and how the host's types turn into them.
#pragma once

#include <span>
#include <vector>

#include "base/device/dialect.h"
#include "base/device/program.hpp"
#include "mri/tracking/seeding.hpp"
#include "mri/tracking/trace_backends.hpp"

namespace tracta::kernels {
#include "mri/tracking/trace.cl"
extern const Program kTraceProgram;
}  // namespace tracta::kernels

namespace tracta::mri {

/// All but the number of seeds.
kernels::TraceSettings trace_settings(const TrackRules& rules, const JoinRules& join);
kernels::TraceSettings trace_settings(const FlowRules& rules, const JoinRules& join);

/// All but the first index and the number of seeds.
kernels::SeedSettings seed_settings(const Seeder& seeder);

struct PackedRegions {
  std::vector<kernels::RegionShape> shapes;
  /// Those of every mask, end to end.
  std::vector<std::uint8_t> mask_bytes;
};

PackedRegions pack_regions(std::span<const Region> include, std::span<const Region> exclude);

}  // namespace tracta::mri

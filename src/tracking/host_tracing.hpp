#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "tracking/halves.hpp"
#include "tracking/seeding.hpp"
#include "tracta/tracking.hpp"

namespace tracta {

struct TraceJob {
  Seeder seeder;
  std::uint64_t seeds;
  /// Stop at this many fibres, unless it is 0.
  std::uint64_t select;
  JoinRules join;
};

using TraceHalves = std::function<void(std::span<const Point> seeds, Halves& halves)>;

/// Traces chunks of seeds on the host's threads, and feeds the sink in order. Fills the summary's counts.
TrackSummary trace_on_host(const TraceJob& job, const TraceHalves& trace, const FibreSink& sink,
                           const Execution& execution);

}  // namespace tracta

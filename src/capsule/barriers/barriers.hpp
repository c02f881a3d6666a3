// What front ends need beside tracta/barriers.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tracta/barriers.hpp"

namespace tracta::capsule {

/// So that a count of frames fits 32 bits with room to spare.
inline constexpr std::uint64_t kMaxExamFrames = 100'000'000;

/// Throws what `find_barriers` would for an exam of that length, so that it can come before the long work.
void check_barrier_options(const BarrierOptions& options, std::uint64_t frames = kMaxExamFrames);

/// The place in a PerBarrier of the zone of that name. Throws UsageError where no barrier begins it.
std::size_t barrier_named(std::string_view zone);

/// A sentence for each zone that is there, or is not, only because of the ranges. `segments` are of `zones`.
std::vector<std::string> range_warnings(std::span<const Zone> zones, const Segments& segments);

/// A time as the results hold it. NaN where it is not finite.
double to_microsecond(double seconds);

/// The ranges and the corrections that the text of a segments.json records. Empty for any other text.
std::optional<BarrierOptions> options_in_segments_json(std::string_view text);

}  // namespace tracta::capsule

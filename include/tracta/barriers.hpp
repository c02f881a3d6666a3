// Cuts a capsule exam into its organs, given a guess at the organ of each frame. Frames count from 0.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace [[gnu::visibility("default")]] tracta {

/// In the order in which a capsule passes them. `none` is for a frame without scores.
enum class Zone : std::uint8_t { none, oesophagus, stomach, small_bowel, colon };

/// One value for each zone that begins at a barrier: the stomach, the small bowel and the colon.
template <class Value>
using PerBarrier = std::array<Value, 3>;

/// Both ends belong to it.
struct FrameRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  bool operator==(const FrameRange&) const = default;
};

struct Correction {
  /// Empty says that the zone is not in the exam.
  std::optional<std::uint64_t> first_frame;

  bool operator==(const Correction&) const = default;
};

struct BarrierOptions {
  /// Confines a barrier, which can make a zone appear or vanish: the colon appears unless its range passes
  /// the end.
  PerBarrier<std::optional<FrameRange>> ranges;
  /// Fixes a barrier, whatever its range. The others are fitted around it.
  PerBarrier<std::optional<Correction>> corrections;

  bool operator==(const BarrierOptions&) const = default;
};

struct Barrier {
  /// After corrections. Empty for a zone that is not in the exam.
  std::optional<std::uint64_t> first_frame;
  std::optional<double> first_time_s;
  /// As it is without any correction.
  std::optional<std::uint64_t> automatic_first_frame;
  /// The earliest and the latest place for the automatic barrier at which, with the other two fitted again,
  /// at most `Segments::near_best_slack` more frames disagree. Empty along with `automatic_first_frame`.
  std::optional<FrameRange> near_best;
};

/// Both are empty where the exam does not hold the passage's end, and `seconds` where a time is unknown.
struct Transit {
  std::optional<std::uint64_t> frames;
  std::optional<double> seconds;
  /// The exam does not show the passage's start, so the true time may be longer.
  bool is_lower_bound = false;
};

struct Segments {
  std::uint64_t frames = 0;
  std::uint64_t unscored_frames = 0;
  /// Scored frames whose own zone is not their section.
  std::uint64_t disagreeing_frames = 0;
  PerBarrier<Barrier> barriers;
  /// The length of the run of errors in which a frame that disagrees with the automatic barriers lies, on
  /// average and rounded up. So one more mistake of the usual size could move a barrier within `near_best`.
  std::uint64_t near_best_slack = 0;
  /// Each from the zone's first frame to that of the next zone that is there.
  Transit gastric;
  Transit small_bowel;
  /// From the exam's first frame, or its first with a time, to the colon's. Empty if it begins in the colon.
  Transit total;
  BarrierOptions options;

  bool colon_reached() const { return barriers[2].first_frame.has_value(); }
  /// The frame's zone by the barriers.
  Zone section(std::uint64_t frame) const {
    for (const Zone zone : {Zone::colon, Zone::small_bowel, Zone::stomach}) {
      const Barrier& barrier = barriers[static_cast<int>(zone) - static_cast<int>(Zone::stomach)];
      if (barrier.first_frame && frame >= *barrier.first_frame) return zone;
    }
    return Zone::oesophagus;
  }
};

/// Puts the three barriers, in order, where the fewest frames disagree with them, at the latest places on a
/// tie, in linear time. `times_s` is empty, or has each frame's time, NaN where that is unknown.
/// Throws UsageError for options that contradict each other, and Error for those that lie past the end.
Segments find_barriers(std::span<const Zone> zones, std::span<const double> times_s = {},
                       const BarrierOptions& options = {});

/// What segments.json holds.
std::string segments_json(const Segments& segments);

}  // namespace tracta

// A cut is a place between frames, from 0 to their number: cut k parts zone k + 1 from zone k + 2. Moving
// it over a frame changes the count of disagreeing frames whatever the other cuts do, so that count is a
// constant plus one term a cut. Only their order ties the cuts together, and a running minimum keeps that.
#include "capsule/barriers/barriers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/core/arithmetic.hpp"
#include "base/core/text.hpp"
#include "capsule/model/zones.hpp"
#include "tracta/error.hpp"

namespace tracta::capsule {
namespace {

/// The last is the exam's end, so that zone k + 2 always runs from cut k to cut k + 1.
using Cuts = std::array<std::uint64_t, 4>;

struct CutLimits {
  PerBarrier<FrameRange> places;
  /// The zone after the cut must be empty.
  PerBarrier<bool> meets_next{};
};

/// Throws where no cuts keep them.
CutLimits limits_of(const BarrierOptions& options, std::uint64_t frames) {
  CutLimits limits;
  std::uint64_t earliest = 0;
  for (std::size_t cut = 0; cut < 3; ++cut) {
    const std::optional<Correction>& correction = options.corrections[cut];
    FrameRange& place = limits.places[cut];
    place = correction ? FrameRange{0, frames} : options.ranges[cut].value_or(FrameRange{0, frames});
    const bool is_fixed = correction && correction->first_frame;
    if (is_fixed) place = {*correction->first_frame, *correction->first_frame};
    place = {std::max(place.first, earliest), std::min(place.last, frames)};
    if (cut > 0 && limits.meets_next[cut - 1]) place.last = std::min(place.last, limits.places[cut - 1].last);
    limits.meets_next[cut] = correction && !is_fixed;
    if (cut == 2 && limits.meets_next[cut]) place.first = frames;
    if (place.first > place.last) {
      throw UsageError(
          fmt::format("the ranges and corrections leave no place for the {} to begin. The stomach, the small "
                      "bowel and the colon must begin in that order.",
                      zone_name(zone_after(cut))));
    }
    earliest = place.first + (is_fixed ? 1 : 0);
  }
  return limits;
}

/// What it adds to the count when the cut moves forward over a frame of that zone.
int crossing_cost(std::size_t cut, Zone zone) {
  return static_cast<int>(zone == kZones[cut + 1]) - static_cast<int>(zone == kZones[cut]);
}

class CutSearch {
 public:
  CutSearch(std::span<const Zone> zones, const CutLimits& limits) : zones_(zones), limits_(limits) {
    for (std::size_t cut = 0; cut < 3; ++cut) {
      least_[cut].resize(zones.size() + 1);
      int earlier = cut == 0 ? 0 : kImpossible;
      for (std::size_t place = 0; place <= zones.size(); ++place) {
        if (place > 0) cost_at_end_[cut] += crossing_cost(cut, zones[place - 1]);
        if (cut > 0) {
          const int here = least_[cut - 1][place];
          earlier = limits.meets_next[cut - 1] ? here : std::min(earlier, here);
        }
        least_[cut][place] = sum_at(cut, place, earlier, cost_at_end_[cut]);
      }
    }
  }

  /// The best cuts are closed under taking the later of two for each, so one answer is the latest in all.
  Cuts best() const {
    Cuts cuts{0, 0, 0, zones_.size()};
    for (std::size_t cut = 3; cut-- > 0;) {
      cuts[cut] = cuts[cut + 1];
      if (limits_.meets_next[cut]) continue;
      for (std::size_t place = cuts[cut]; place-- > 0;) {
        if (least_[cut][place] < least_[cut][cuts[cut]]) cuts[cut] = place;
      }
    }
    return cuts;
  }

  /// The span of each cut's places that cost at most `slack` more than the best. No cut may meet the next.
  PerBarrier<FrameRange> near_best(std::uint64_t slack) const {
    const int allowed = std::ranges::min(least_[2]) + static_cast<int>(slack);
    PerBarrier<FrameRange> spans{};
    PerBarrier<int> cost = cost_at_end_;
    // The least that the cuts after each can cost, from this place on.
    PerBarrier<int> later{kImpossible, kImpossible, 0};
    for (std::size_t place = zones_.size() + 1; place-- > 0;) {
      for (std::size_t cut = 3; cut-- > 0;) {
        if (least_[cut][place] + later[cut] <= allowed)
          spans[cut] = {place, std::max(place, spans[cut].last)};
        if (cut > 0) later[cut - 1] = std::min(later[cut - 1], sum_at(cut, place, later[cut], cost[cut]));
        if (place > 0) cost[cut] -= crossing_cost(cut, zones_[place - 1]);
      }
    }
    return spans;
  }

 private:
  /// Above any true cost, and two of them do not overflow.
  static constexpr int kImpossible = 1'000'000'000;

  int sum_at(std::size_t cut, std::size_t place, int others, int own) const {
    const auto [first, last] = limits_.places[cut];
    return others == kImpossible || place < first || place > last ? kImpossible : others + own;
  }

  std::span<const Zone> zones_;
  CutLimits limits_;
  /// By cut and place: the least that it and the cuts before it can cost.
  PerBarrier<std::vector<int>> least_;
  PerBarrier<int> cost_at_end_{};
};

struct Disagreement {
  std::uint64_t frames = 0;
  /// Each frame adds the length of its run. An unscored frame neither ends a run nor lengthens it.
  std::uint64_t run_lengths = 0;
};

Disagreement disagreement_with(const Cuts& cuts, std::span<const Zone> zones) {
  Disagreement found;
  std::uint64_t run = 0;
  std::size_t section = 0;
  for (std::size_t frame = 0; frame < zones.size(); ++frame) {
    while (frame >= cuts[section]) ++section;
    if (zones[frame] == Zone::none) continue;
    run = zones[frame] == kZones[section] ? 0 : run + 1;
    if (run == 0) continue;
    found.frames += 1;
    found.run_lengths += 2 * run - 1;
  }
  return found;
}

std::optional<std::uint64_t> first_frame_after(const Cuts& cuts, std::size_t cut) {
  return cuts[cut] < cuts[cut + 1] ? std::optional(cuts[cut]) : std::nullopt;
}

/// To the microsecond, as frames.csv has it, so that the file gives the same result as the video.
std::optional<double> rounded_time(double seconds) {
  const double rounded = std::round(seconds * 1e6) / 1e6;
  return std::isfinite(rounded) ? std::optional(rounded) : std::nullopt;
}

std::optional<double> time_of_frame(std::span<const double> times, std::uint64_t frame) {
  return frame < times.size() ? rounded_time(times[frame]) : std::nullopt;
}

Transit transit_between(std::uint64_t from, std::uint64_t to, std::span<const double> times) {
  const auto start = time_of_frame(times, from);
  const auto end = time_of_frame(times, to);
  return {to - from, start && end ? rounded_time(*end - *start) : std::nullopt};
}

void add_transits(const Cuts& cuts, std::span<const Zone> zones, std::span<const double> times,
                  Segments& segments) {
  const auto first_scored = static_cast<std::uint64_t>(
      std::ranges::find_if(zones, [](Zone zone) { return zone != Zone::none; }) - zones.begin());
  for (const auto& [cut, transit] : {std::pair(0, &segments.gastric), std::pair(1, &segments.small_bowel)}) {
    if (cuts[cut] == cuts[cut + 1] || cuts[cut + 1] == segments.frames) continue;
    *transit = transit_between(cuts[cut], cuts[cut + 1], times);
    transit->is_lower_bound = cuts[cut] <= first_scored;
  }
  if (!segments.colon_reached() || cuts[2] <= first_scored) return;
  // A table may leave out its first frames, and then the exam starts with the first that has a time.
  const auto timed = std::ranges::find_if(times, [](double time) { return std::isfinite(time); });
  auto start = static_cast<std::uint64_t>(timed - times.begin());
  if (start >= cuts[2]) start = 0;
  segments.total = transit_between(start, cuts[2], times);
  segments.total.is_lower_bound = start > 0 || cuts[0] <= first_scored;
}

}  // namespace

double to_microsecond(double seconds) { return rounded_time(seconds).value_or(NAN); }

std::size_t barrier_named(std::string_view zone) {
  const std::optional<Zone> parsed = parse_zone(zone);
  if (parsed && *parsed != Zone::oesophagus) return static_cast<std::size_t>(*parsed) - 2;
  throw UsageError(fmt::format(
      "{} is not a zone that begins at a barrier. Use stomach, small_bowel or colon.", excerpt(zone)));
}

void check_barrier_options(const BarrierOptions& options, std::uint64_t frames) {
  if (frames > kMaxExamFrames) {
    throw Error(
        fmt::format("the exam has {} frames, and the limit is {}. Split it.", frames, kMaxExamFrames));
  }
  for (std::size_t cut = 0; cut < 3; ++cut) {
    const std::string_view zone = zone_name(zone_after(cut));
    const auto refuse_past_end = [&](std::uint64_t frame) {
      if (frame < frames) return;
      throw Error(fmt::format("the {} cannot begin at frame {}: the exam has {} frames. Count them from 0.",
                              zone, frame, frames));
    };
    if (const auto& range = options.ranges[cut]) {
      if (range->first > range->last) {
        throw UsageError(fmt::format("the range of the {}, {} to {}, runs backwards. Swap its ends.", zone,
                                     range->first, range->last));
      }
      refuse_past_end(range->first);
    }
    const auto& correction = options.corrections[cut];
    if (correction && correction->first_frame) refuse_past_end(*correction->first_frame);
  }
  limits_of({.ranges = options.ranges}, frames);
  limits_of(options, frames);
}

std::vector<std::string> range_warnings(std::span<const Zone> zones, const Segments& segments) {
  if (segments.options.ranges == BarrierOptions{}.ranges) return {};
  const Cuts free =
      CutSearch(zones, limits_of({.corrections = segments.options.corrections}, zones.size())).best();
  std::vector<std::string> warnings;
  for (std::size_t cut = 0; cut < 3; ++cut) {
    const std::optional<std::uint64_t> without = first_frame_after(free, cut);
    if (without.has_value() == segments.barriers[cut].first_frame.has_value()) continue;
    const std::string_view zone = zone_name(zone_after(cut));
    warnings.push_back(
        without ? fmt::format(
                      "the search ranges leave the {} out of the exam. Without them it begins at frame {}.",
                      zone, *without)
                : fmt::format("only the search ranges put the {} in the exam. Without them it is not found.",
                              zone));
  }
  return warnings;
}

}  // namespace tracta::capsule

namespace tracta {

Segments find_barriers(std::span<const Zone> zones, std::span<const double> times_s,
                       const BarrierOptions& options) {
  const std::uint64_t frames = zones.size();
  capsule::check_barrier_options(options, frames);
  if (!times_s.empty() && times_s.size() != frames) {
    throw UsageError(fmt::format("there are {} times for {} frames. Give one each.", times_s.size(), frames));
  }
  if (std::ranges::any_of(zones, [](Zone zone) { return zone > Zone::colon; })) {
    throw UsageError("a zone is above 4. Use 1 to 4, or 0 for a frame without one.");
  }
  Segments segments{.frames = frames,
                    .unscored_frames = static_cast<std::uint64_t>(std::ranges::count(zones, Zone::none)),
                    .options = options};
  capsule::Cuts cuts;
  {
    const capsule::CutSearch search(zones, capsule::limits_of({.ranges = options.ranges}, frames));
    cuts = search.best();
    const capsule::Disagreement errors = capsule::disagreement_with(cuts, zones);
    segments.disagreeing_frames = errors.frames;
    if (errors.frames > 0) segments.near_best_slack = divided_upwards(errors.run_lengths, errors.frames);
    const PerBarrier<FrameRange> spans = search.near_best(segments.near_best_slack);
    for (std::size_t cut = 0; cut < 3; ++cut) {
      Barrier& barrier = segments.barriers[cut];
      barrier.automatic_first_frame = capsule::first_frame_after(cuts, cut);
      if (barrier.automatic_first_frame)
        barrier.near_best = {spans[cut].first, std::min(spans[cut].last, frames - 1)};
    }
  }
  if (options.corrections != BarrierOptions{}.corrections) {
    cuts = capsule::CutSearch(zones, capsule::limits_of(options, frames)).best();
    segments.disagreeing_frames = capsule::disagreement_with(cuts, zones).frames;
  }
  for (std::size_t cut = 0; cut < 3; ++cut) {
    Barrier& barrier = segments.barriers[cut];
    barrier.first_frame = capsule::first_frame_after(cuts, cut);
    if (barrier.first_frame) barrier.first_time_s = capsule::time_of_frame(times_s, cuts[cut]);
  }
  capsule::add_transits(cuts, zones, times_s, segments);
  return segments;
}

}  // namespace tracta

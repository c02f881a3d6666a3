#include "capsule/barriers/barriers.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <vector>

#include "capsule/model/zones.hpp"
#include "tracta/error.hpp"

namespace tracta::capsule {
namespace {

using FirstFrames = PerBarrier<std::optional<std::uint64_t>>;

std::vector<Zone> zones_from_digits(std::string_view digits) {
  std::vector<Zone> zones;
  for (const char digit : digits) zones.push_back(static_cast<Zone>(digit - '0'));
  return zones;
}

FirstFrames first_frames_of(const Segments& segments) {
  const auto& [stomach, small_bowel, colon] = segments.barriers;
  return {stomach.first_frame, small_bowel.first_frame, colon.first_frame};
}

struct Placement {
  /// The last is the exam's end.
  std::array<std::uint64_t, 4> cuts;
  std::uint64_t disagreeing = 0;

  std::optional<std::uint64_t> first_frame(std::size_t cut) const {
    return cuts[cut] < cuts[cut + 1] ? std::optional(cuts[cut]) : std::nullopt;
  }
  bool keeps(const BarrierOptions& options) const {
    for (std::size_t cut = 0; cut < 3; ++cut) {
      const auto& range = options.ranges[cut];
      if (options.corrections[cut] ? first_frame(cut) != options.corrections[cut]->first_frame
                                   : range && (cuts[cut] < range->first || cuts[cut] > range->last))
        return false;
    }
    return true;
  }
};

/// Every placement that the options allow, the latest last.
std::vector<Placement> all_placements(const std::vector<Zone>& zones, const BarrierOptions& options) {
  std::vector<Placement> placements;
  const std::uint64_t frames = zones.size();
  for (std::uint64_t a = 0; a <= frames; ++a) {
    for (std::uint64_t b = a; b <= frames; ++b) {
      for (std::uint64_t c = b; c <= frames; ++c) {
        Placement placement{{a, b, c, frames}};
        if (!placement.keeps(options)) continue;
        for (std::uint64_t frame = 0; frame < frames; ++frame) {
          const int section = 1 + (frame >= a) + (frame >= b) + (frame >= c);
          placement.disagreeing += zones[frame] != Zone::none && static_cast<int>(zones[frame]) != section;
        }
        placements.push_back(placement);
      }
    }
  }
  return placements;
}

Placement latest_best(const std::vector<Placement>& placements) {
  return *std::ranges::min_element(placements.rbegin(), placements.rend(), {}, &Placement::disagreeing);
}

int drawn_below(int end) { return *rc::gen::resize(100, rc::gen::inRange(0, end)); }

/// In order, with any share of its frames wrong or unscored.
std::vector<Zone> drawn_exam() {
  std::vector<Zone> zones(1 + drawn_below(14));
  for (Zone& zone : zones) zone = kZones[drawn_below(4)];
  std::ranges::sort(zones);
  const int noise = drawn_below(11);
  for (Zone& zone : zones) zone = drawn_below(10) < noise ? static_cast<Zone>(drawn_below(5)) : zone;
  return zones;
}

BarrierOptions drawn_options(int frames) {
  BarrierOptions options;
  for (std::size_t cut = 0; cut < 3; ++cut) {
    const std::uint64_t first = drawn_below(frames);
    if (drawn_below(4) == 0) options.ranges[cut] = {first, first + drawn_below(frames + 1)};
    if (drawn_below(6) == 0) options.corrections[cut] = Correction{drawn_below(frames)};
    if (drawn_below(8) == 0) options.corrections[cut] = Correction{};
  }
  return options;
}

void check_against_brute_force(const std::vector<Zone>& zones, const BarrierOptions& options) {
  const std::vector<Placement> automatic = all_placements(zones, {.ranges = options.ranges});
  const std::vector<Placement> corrected = all_placements(zones, options);
  if (automatic.empty() || corrected.empty()) {
    RC_ASSERT_THROWS_AS(find_barriers(zones, {}, options), UsageError);
    return;
  }
  const Segments found = find_barriers(zones, {}, options);
  const Placement best = latest_best(automatic);
  RC_ASSERT(found.disagreeing_frames == latest_best(corrected).disagreeing);
  for (std::size_t cut = 0; cut < 3; ++cut) {
    RC_ASSERT(found.barriers[cut].first_frame == latest_best(corrected).first_frame(cut));
    RC_ASSERT(found.barriers[cut].automatic_first_frame == best.first_frame(cut));
    FrameRange near{zones.size(), 0};
    for (const Placement& other : automatic) {
      if (other.disagreeing > best.disagreeing + found.near_best_slack) continue;
      near = {std::min(near.first, other.cuts[cut]),
              std::max(near.last, std::min(other.cuts[cut], zones.size() - 1))};
    }
    RC_ASSERT(found.barriers[cut].near_best == (best.first_frame(cut) ? std::optional(near) : std::nullopt));
  }
  RC_ASSERT(options_in_segments_json(segments_json(found)) == options);
}

TEST(Barriers, EqualBruteForce) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<Zone> zones = drawn_exam();
    check_against_brute_force(zones, {});
    for (int round = 0; round < 8; ++round)
      check_against_brute_force(zones, drawn_options(static_cast<int>(zones.size())));
  }));
}

TEST(Barriers, ReproduceTheWorkedExample) {
  const std::vector<Zone> zones = zones_from_digits("11111222321233333434444444");
  std::vector<double> times(zones.size());
  for (std::size_t frame = 0; frame < times.size(); ++frame)
    times[frame] = 100 + 0.1 * static_cast<double>(frame);
  const Segments segments = find_barriers(zones, times);
  EXPECT_EQ(first_frames_of(segments), (FirstFrames{5, 12, 19}));
  EXPECT_EQ(segments.disagreeing_frames, 3U);
  EXPECT_EQ(segments.gastric.seconds, 0.7);
  EXPECT_EQ(segments.small_bowel.frames, 7U);
  EXPECT_EQ(segments.total.seconds, 1.9);
  EXPECT_EQ(segments.barriers[2].first_time_s, 101.9);
}

TEST(Barriers, ATransitWhoseStartIsNotSeenIsALowerBound) {
  const Segments late = find_barriers(zones_from_digits("022334"));
  EXPECT_TRUE(late.gastric.is_lower_bound && late.total.is_lower_bound);
  EXPECT_FALSE(late.small_bowel.is_lower_bound);
  EXPECT_FALSE(find_barriers(zones_from_digits("044")).total.frames);
  const Transit untimed = find_barriers(zones_from_digits("1134"), std::vector<double>{NAN, 5, 6, 7}).total;
  EXPECT_EQ(untimed.seconds, 2);
  EXPECT_TRUE(untimed.is_lower_bound);
}

TEST(Barriers, ATransitNeedsItsZoneAndItsEnd) {
  const Segments stays = find_barriers(zones_from_digits("122333"));
  EXPECT_EQ(stays.gastric.frames, 2U);
  EXPECT_FALSE(stays.gastric.seconds || stays.small_bowel.frames || stays.total.frames ||
               stays.colon_reached());
  const Segments bypassed = find_barriers(zones_from_digits("113334"));
  EXPECT_EQ(first_frames_of(bypassed), (FirstFrames{std::nullopt, 2, 5}));
  EXPECT_FALSE(bypassed.gastric.frames);
  EXPECT_EQ(bypassed.small_bowel.frames, 3U);
  EXPECT_EQ(bypassed.section(1), Zone::oesophagus);
  EXPECT_EQ(bypassed.section(2), Zone::small_bowel);
}

TEST(Barriers, TheSlackIsTheRunOfAnAverageWrongFrame) {
  EXPECT_EQ(find_barriers(zones_from_digits("11223344")).near_best_slack, 0U);
  // Runs of 1 and of 3, which an unscored frame does not break: (1 + 3 * 3) / 4, rounded up.
  EXPECT_EQ(find_barriers(zones_from_digits("222242222240442222222")).near_best_slack, 3U);
}

TEST(Barriers, RefuseWhatLiesOutsideTheExam) {
  const std::vector<Zone> zones = zones_from_digits("1234");
  EXPECT_THROW(find_barriers(zones, {}, {.ranges = {FrameRange{4, 9}}}), Error);
  EXPECT_THROW(find_barriers(zones, {}, {.corrections = {Correction{4}}}), Error);
  EXPECT_THROW(find_barriers(zones, std::vector{0.0, 1.0}), UsageError);
  EXPECT_THROW(find_barriers(zones_from_digits("15")), UsageError);
  EXPECT_EQ(first_frames_of(find_barriers({})), FirstFrames{});
}

TEST(Zones, AreNamedInEitherSpelling) {
  for (const char* name : {"1", "1.0", "Mouth", "OESOPHAGUS", "esophagus", "1_esophagus"})
    EXPECT_EQ(parse_zone(name), Zone::oesophagus) << name;
  for (const char* name : {" 3 ", "small_bowel", "Small Bowel", "small-intestine", "3_small_bowel"})
    EXPECT_EQ(parse_zone(name), Zone::small_bowel) << name;
  for (const char* name : {"", "0", "5", "2.5", "nan", "none", "bowel", "2_colon"})
    EXPECT_FALSE(parse_zone(name)) << name;
}

}  // namespace
}  // namespace tracta::capsule

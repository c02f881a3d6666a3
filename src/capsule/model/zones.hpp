// The zones of a capsule exam: their names, and the choice among them.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "tracta/barriers.hpp"
#include "tracta/capsule.hpp"

namespace tracta::capsule {

inline constexpr std::array kZones{Zone::oesophagus, Zone::stomach, Zone::small_bowel, Zone::colon};
/// Completes "Use ..." in a message.
inline constexpr std::string_view kZoneChoices = "1 to 4, or oesophagus, stomach, small_bowel or colon";

/// Its place in `kZones`. Not for `Zone::none`.
inline std::size_t zone_index(Zone zone) { return static_cast<std::size_t>(zone) - 1; }

/// For options and JSON, such as "small_bowel".
std::string_view zone_key(Zone zone);
/// For sentences, such as "small bowel".
std::string_view zone_name(Zone zone);

/// A number from 1 to 4 or a name: in any case, British or American, with a blank, `_` or `-` between its
/// words. "mouth" is zone 1, and "small intestine" and "3_small_bowel" are zone 3. Never gives `Zone::none`.
std::optional<Zone> parse_zone(std::string_view text);

/// The zone that begins at barrier 0, 1 or 2.
inline Zone zone_after(std::size_t barrier) { return kZones[barrier + 1]; }

inline constexpr float kNoScore = std::numeric_limits<float>::quiet_NaN();
inline constexpr ZoneScores kUnscored{kNoScore, kNoScore, kNoScore, kNoScore};

/// The first of the highest, or `none` where a score is NaN.
template <class Score>
Zone best_zone(const std::array<Score, 4>& scores) {
  std::size_t best = 0;
  for (std::size_t zone = 0; zone < scores.size(); ++zone) {
    if (std::isnan(scores[zone])) return Zone::none;
    if (scores[zone] > scores[best]) best = zone;
  }
  return kZones[best];
}

}  // namespace tracta::capsule

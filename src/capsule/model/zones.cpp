#include "capsule/model/zones.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "base/core/text.hpp"

namespace tracta::capsule {

std::string_view zone_key(Zone zone) {
  return std::array{"none", "oesophagus", "stomach", "small_bowel", "colon"}[static_cast<std::size_t>(zone)];
}

std::string_view zone_name(Zone zone) { return zone == Zone::small_bowel ? "small bowel" : zone_key(zone); }

std::optional<Zone> parse_zone(std::string_view text) {
  // A column of floats holds 2.0, or 2.000000000000000000e+00.
  if (const auto number = parse_number(trimmed(text))) {
    const auto* const found = std::ranges::find(kZones, *number, [](Zone zone) { return double(zone); });
    return found == kZones.end() ? std::nullopt : std::optional(*found);
  }
  constexpr std::array<std::pair<std::string_view, Zone>, 9> kNames{{
      {"mouth", Zone::oesophagus},
      {"oesophagus", Zone::oesophagus},
      {"esophagus", Zone::oesophagus},
      {"stomach", Zone::stomach},
      {"smallbowel", Zone::small_bowel},
      {"smallintestine", Zone::small_bowel},
      {"colon", Zone::colon},
      {"largebowel", Zone::colon},
      {"largeintestine", Zone::colon},
  }};
  std::string joined;
  // With the two bytes of a no-break space.
  for (const std::string_view word : words(text, " \t\r\n_-\u00A0")) joined += lower_case(word);
  for (const auto& [name, zone] : kNames) {
    if (joined == name || joined == std::to_string(static_cast<int>(zone)).append(name)) return zone;
  }
  return std::nullopt;
}

}  // namespace tracta::capsule

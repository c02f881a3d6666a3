#include "mri/bundles/atlas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

struct MajorBundle {
  /// Without the L or R of one that has sides.
  std::string_view stem;
  bool has_sides = true;
  /// What follows its name in those of the atlas's bundles that it joins.
  std::string_view parts;
};

/// By the names of Yeh's atlas (Nat Commun 13:4933, 2022).
constexpr std::array<MajorBundle, 11> kMajorBundles{{
    {"ArcuateFasciculus"},
    {"Cingulum", true, "_FrontalParietal _Parolfactory _FrontalParahippocampal"},
    {"CorticospinalTract"},
    {"InferiorFrontoOccipitalFasciculus"},
    {"InferiorLongitudinalFasciculus"},
    {"OpticRadiation"},
    {"SuperiorLongitudinalFasciculus", true, "_2 _3"},
    {"UncinateFasciculus"},
    {"CorpusCallosum_Body", false},
    {"CorpusCallosum_ForcepsMajor", false},
    {"CorpusCallosum_ForcepsMinor", false},
}};

std::optional<WantedBundle> bundle_named(std::span<const WantedBundle> bundles, std::string_view name) {
  const auto found = std::ranges::find(bundles, lower_case(name),
                                       [](const WantedBundle& one) { return lower_case(one.name); });
  return found == bundles.end() ? std::nullopt : std::optional(*found);
}

std::vector<WantedBundle> major_bundles_among(std::span<const WantedBundle> every) {
  std::vector<WantedBundle> major;
  for (const auto& [stem, has_sides, parts] : kMajorBundles) {
    for (const std::string_view side : split(has_sides ? "L,R" : "", ',')) {
      WantedBundle joined{fmt::format("{}{}", stem, side)};
      for (const std::string_view part : words(parts)) {
        if (const auto found = bundle_named(every, joined.name + std::string(part)))
          joined.parts.push_back(found->parts.front());
      }
      joined = bundle_named(every, joined.name).value_or(joined);
      if (!joined.parts.empty()) major.push_back(std::move(joined));
    }
  }
  return major;
}

UsageError unknown_bundle_error(std::span<const WantedBundle> known, std::string_view name) {
  constexpr std::size_t kMostListed = 12;
  const std::string asked = lower_case(name);
  std::vector<std::string_view> listed;
  for (const WantedBundle& bundle : known) {
    const std::string own = lower_case(bundle.name);
    const bool is_like = own.find(asked) != std::string::npos || asked.find(own) != std::string::npos;
    if ((is_like || known.size() <= kMostListed) && listed.size() < kMostListed &&
        std::ranges::count(listed, bundle.name) == 0)
      listed.emplace_back(bundle.name);
  }
  return UsageError(fmt::format(
      "the atlas has no bundle {}. {}", excerpt(name),
      listed.empty() ? "Give `all`, or the name of a file in the atlas's folder bundles/, without its .tck."
                     : fmt::format("Give `all`, or a name such as {}.", fmt::join(listed, ", "))));
}

}  // namespace

std::vector<WantedBundle> choose_bundles(const Atlas& atlas, std::span<const std::string> names) {
  std::vector<WantedBundle> every;
  every.reserve(atlas.bundles.size());
  for (const AtlasBundle& bundle : atlas.bundles) every.push_back({bundle.name, {every.size()}});
  std::vector<WantedBundle> known = major_bundles_among(every);
  if (names.empty()) return known.empty() ? every : known;
  known.insert(known.end(), every.begin(), every.end());

  std::vector<WantedBundle> wanted;
  const auto want = [&](const WantedBundle& bundle) {
    if (std::ranges::count(wanted, bundle.name, &WantedBundle::name) == 0) wanted.push_back(bundle);
  };
  for (const std::string& text : names) {
    // It is a list between commas or blanks, unless it is a bundle's name.
    for (const std::string_view name : words(text, bundle_named(known, text) ? "" : ", ")) {
      if (lower_case(name) == "all") {
        std::ranges::for_each(every, want);
      } else if (const auto found = bundle_named(known, name)) {
        want(*found);
      } else {
        throw unknown_bundle_error(known, name);
      }
    }
  }
  if (wanted.empty()) throw unknown_bundle_error(known, names.front());
  return wanted;
}

}  // namespace tracta::mri

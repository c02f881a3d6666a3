#include <fmt/format.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "mri/report/bundle_section.hpp"

namespace tracta::mri {
namespace {

std::string listed_bundles(std::string_view heading, std::span<const Bundle> bundles,
                           bool (*is_listed)(const Bundle&)) {
  constexpr std::size_t kMostNamed = 8;
  std::vector<std::string> names;
  for (const Bundle& bundle : bundles) {
    if (is_listed(bundle)) names.push_back(bundle.name);
  }
  if (names.size() > kMostNamed) {
    names[kMostNamed - 1] = fmt::format("and {} more", names.size() - kMostNamed + 1);
    names.resize(kMostNamed);
  }
  return names.empty() ? "" : fmt::format("{}: {}. ", heading, fmt::join(names, ", "));
}

}  // namespace

Check registration_check(const AtlasFit& fit) {
  constexpr std::string_view kOtherAtlas = "An animal or a phantom needs an atlas of its own, or no bundles.";
  const auto check = [&](std::string headline, std::string detail) {
    Check result = judged(std::string(kRegistrationTopic),
                          {{"atlas_angle_deg",
                            "degrees",
                            {.care_above = kDoubtfulAtlasAngleDeg, .unusable_above = kMostAtlasAngleDeg},
                            fit.angle_deg},
                           {"atlas_size_ratio",
                            "ratio",
                            {.unusable_below = kLeastAtlasSizeRatio, .unusable_above = kMostAtlasSizeRatio},
                            fit.size_ratio}},
                          std::move(headline), std::move(detail));
    if (fit.verdict != AtlasVerdict::fits) result.level = plot::Level::problem;
    return result;
  };
  const std::string angle =
      fit.angle_deg ? fmt::format("The scan's fibres lie a median {:.0f}° from the atlas's", *fit.angle_deg)
                    : "The atlas's fibres found no place in the scan";
  switch (fit.verdict) {
    case AtlasVerdict::fits:
      if (*fit.angle_deg <= kDoubtfulAtlasAngleDeg) return check("The scan fits the atlas", angle + ".");
      return check(
          "The scan fits the atlas poorly",
          fmt::format("{}, and in a sound scan under {}°. Look at the outline and at each bundle below.",
                      angle, kDoubtfulAtlasAngleDeg));
    case AtlasVerdict::wrong_gradients:
      return check("The directions do not fit the atlas",
                   angle +
                       ", but would fit them if the gradient table were flipped or swapped. Mend the table, "
                       "or let Tracta do so.");
    case AtlasVerdict::wrong_size:
      return check("The registration failed",
                   fmt::format("It needed {:.2f} times the atlas's size. Check the size of the voxels. {}",
                               *fit.size_ratio, kOtherAtlas));
    case AtlasVerdict::no_match:
      break;
  }
  return check(
      "The registration failed",
      fmt::format(
          "{}. Check that the scan holds a whole brain, and that its header says rightly which way is up. {}",
          angle, kOtherAtlas));
}

Check bundles_check(const AtlasFit& fit, std::span<const Bundle> bundles) {
  const auto found =
      static_cast<std::size_t>(std::ranges::count(bundles, BundleStatus::found, &Bundle::status));
  std::vector<Measure> measures{{"bundles_found_percent",
                                 "%",
                                 {.care_below = 60},
                                 100.0 * static_cast<double>(found) / static_cast<double>(bundles.size())},
                                {"bundles_cut_short",
                                 "",
                                 {.care_above = 0},
                                 static_cast<double>(std::ranges::count_if(bundles, &Bundle::is_cut_short))}};
  const std::string lost =
      listed_bundles("Missing", bundles,
                     [](const Bundle& one) { return one.status == BundleStatus::missing; }) +
      listed_bundles("Sparse", bundles,
                     [](const Bundle& one) { return one.status == BundleStatus::sparse; }) +
      listed_bundles("Cut short by the scan or its mask", bundles,
                     [](const Bundle& one) { return one.is_cut_short(); });
  return judged(std::string(kBundlesTopic), std::move(measures),
                fmt::format("{} of {} found", found, count_of(bundles.size(), "bundle")),
                fit.verdict != AtlasVerdict::fits
                    ? "None was looked for, since the scan does not fit the atlas."
                : lost.empty() ? fmt::format("Each has {} fibres or more.", kFewestBundleFibres)
                               : std::string(trimmed(lost)));
}

}  // namespace tracta::mri

// The part of a scan's report that judges its registration to an atlas, and shows every bundle.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mri/bundles/atlas_fit.hpp"
#include "mri/bundles/bundles.hpp"
#include "mri/report/scan_report.hpp"

namespace tracta::mri {

/// The topics of its checks. The second is also its title.
inline constexpr std::string_view kRegistrationTopic = "Registration";
inline constexpr std::string_view kBundlesTopic = "Bundles";

struct BundleScene {
  AtlasFit fit;
  std::shared_ptr<const std::vector<Bundle>> bundles;
  /// The names of the bundles' maps.
  std::vector<std::string> maps;
  Mask brain;
  Image fa;
  /// The template on the same grid, unless the registration gave no transform.
  std::optional<Image> carried_template;
  std::string credit;
};

Check registration_check(const AtlasFit& fit);
Check bundles_check(const AtlasFit& fit, std::span<const Bundle> bundles);

/// Its first check is the registration's.
Section bundle_section(BundleScene given);

}  // namespace tracta::mri

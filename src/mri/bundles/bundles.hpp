// The named bundles of one scan, and what is measured on them.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/math/moments.hpp"
#include "tracta/fibres.hpp"

namespace tracta::mri {

enum class BundleStatus { found, sparse, missing };
inline constexpr std::array<std::string_view, 3> kBundleStatusNames{"found", "sparse", "missing"};

inline std::string_view status_name(BundleStatus status) {
  return kBundleStatusNames[static_cast<std::size_t>(status)];
}

/// A bundle with fewer fibres is sparse.
inline constexpr std::size_t kFewestBundleFibres = 20;
inline constexpr std::size_t kBundleProfileNodes = 100;

/// A figure that is not given is NaN.
struct Bundle {
  /// Its measures are then of a part, and may differ from those of a whole one.
  bool is_cut_short() const { return status == BundleStatus::found && !note.empty(); }

  std::string name;
  BundleStatus status = BundleStatus::missing;
  /// Each runs the way that the profiles do.
  FibreBatch fibres;
  /// The atlas's own, carried into the scan.
  FibreBatch atlas_fibres;
  /// A sentence: why it was not found, or how much of it the scan holds, if that is not all.
  std::string note;
  /// The sides of the template at which the profiles start and end, such as "posterior" and "anterior".
  std::string starts_at;
  std::string ends_at;
  double atlas_fa = std::numeric_limits<double>::quiet_NaN();

  /// Only a found bundle has the rest.
  double mean_length_mm = std::numeric_limits<double>::quiet_NaN();
  double volume_ml = std::numeric_limits<double>::quiet_NaN();
  /// For each map, over all points.
  std::vector<double> means;
  /// Indexed [map][node], over the fibres.
  std::vector<std::vector<Moments>> profiles;
};

}  // namespace tracta::mri

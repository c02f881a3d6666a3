// A noisy scan of a made-up head, whose bundles are arcs of circles, and how near a result comes to them.
#pragma once

#include <cstdint>

#include "tracta/diffusion.hpp"
#include "tracta/execution.hpp"
#include "tracta/fibres.hpp"

namespace tracta::mri {

/// 80×96×64 voxels of 2 mm in int16: three volumes at b=0, and 30 directions at b=1000.
Dwi make_phantom(const Execution& execution);

/// A few true paths through each bundle.
FibreBatch phantom_paths();

/// Over the voxels that lie wholly in a bundle.
struct PhantomMapErrors {
  double true_fa = 0;
  double mean_fa = 0;
  double mean_direction_error_deg = 0;
};
PhantomMapErrors phantom_map_errors(const Image& fa, const Image& v1);

/// Compares each fibre with the true path through its middle point.
class PhantomPathErrors {
 public:
  void add(const FibreBatch& fibres);

  std::uint64_t fibres() const { return fibres_; }
  /// Those whose middle point lies in a bundle. The others are noise in grey matter.
  std::uint64_t fibres_in_bundles() const { return fibres_in_bundles_; }
  /// Over the points of those.
  double mean_distance_mm() const {
    return points_ > 0 ? distance_sum_mm_ / static_cast<double>(points_) : 0;
  }

 private:
  std::uint64_t fibres_ = 0;
  std::uint64_t fibres_in_bundles_ = 0;
  std::uint64_t points_ = 0;
  double distance_sum_mm_ = 0;
};

}  // namespace tracta::mri

#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "tracta/diffusion.hpp"
#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace [[gnu::visibility("default")]] tracta {

struct KurtosisOptions {
  /// Volumes with a higher b are left out, and infinity takes all. 0 takes the shells up to b=3,000, past
  /// which the model no longer describes living tissue.
  double max_b = 0;
  /// On any grid. Null fits every voxel.
  std::shared_ptr<const Mask> mask;
};

/// Its images are float32 on the scan's grid, in world axes, and 0 outside the mask.
struct KurtosisResult {
  /// Six volumes, xx yy zz xy xz yz, in mm²/s.
  Image tensor;
  /// Fifteen volumes, as in MRtrix3: 1111 2222 3333 1112 1113 1222 1333 2223 2333 1122 1133 2233 1123 1223
  /// 1233.
  Image kurtosis;
  /// Mean, axial and radial kurtosis, kept from −3/7 to 10 as in DIPY.
  Image mk;
  Image ak;
  Image rk;
  /// The fractional anisotropy of the kurtosis tensor.
  Image kfa;
  /// Of `tensor`.
  Image fa;
  Image md;
  std::size_t volumes_used = 0;
  std::size_t voxels_fitted = 0;
  /// Voxels of the mask whose usable samples cannot determine the model. They hold 0.
  std::size_t voxels_unfit = 0;
  /// Fitted voxels that do not diffuse in every direction, and so have 0 in `mk`, `ak` and `rk`.
  std::size_t voxels_not_positive = 0;
  /// The device that did the work.
  std::string device;
};

/// Fits the diffusion and kurtosis tensors in every voxel, with the gradients as they are, weighted as
/// FitMethod::iwls is. A sample that is zero, negative or not finite is left out.
KurtosisResult fit_kurtosis(const Dwi& dwi, const KurtosisOptions& options = {},
                            const Execution& execution = {});

}  // namespace tracta

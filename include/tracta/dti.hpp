#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tracta/diffusion.hpp"
#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace [[gnu::visibility("default")]] tracta {

enum class FitMethod {
  ols,   ///< Unweighted least squares on the logarithm of the signal.
  wls,   ///< Then once more, weighted by the predicted signal squared, as DIPY does.
  iwls,  ///< Weighted by the measured signal squared, then twice by the predicted, as MRtrix3 does.
};

/// `tensor` has six volumes (xx yy zz xy xz yz), `v1` to `v3` and `rgb` three, and the rest one.
/// All are in world axes, and diffusivities are in mm²/s.
enum class Map {
  fa,
  md,
  ad,
  rd,
  ra,
  vr,
  v1,
  rgb,
  s0,
  tensor,
  trace,
  l1,
  l2,
  l3,
  v2,
  v3,
  cl,
  cp,
  cs,
  mode,
  residual
};

struct FitOptions {
  FitMethod method = FitMethod::iwls;
  /// Volumes with a higher b are left out, and infinity takes all. 0 takes the shells up to b=1,300, which a
  /// tensor describes, and as many more as it needs to reach 12 directions.
  double max_b = 0;
  std::vector<Map> maps{Map::tensor};
  /// On any grid. Null fits every voxel.
  std::shared_ptr<const Mask> mask;
};

struct FitResult {
  /// float32 images on the scan's grid, 0 outside the mask.
  std::map<Map, Image> maps;
  std::size_t volumes_used = 0;
  std::size_t voxels_fitted = 0;
  /// Voxels of the mask whose usable samples cannot determine a tensor. Their maps hold 0.
  std::size_t voxels_unfit = 0;
  /// The device that did the work.
  std::string device;
};

/// Fits a tensor in every voxel, with the gradients as they are. A sample that is zero, negative or not
/// finite is left out.
FitResult fit_tensors(const Dwi& dwi, const FitOptions& options = {}, const Execution& execution = {});

/// The brain in a scan of a head, on the scan's grid.
Mask brain_mask(const Dwi& dwi, const Execution& execution = {});

}  // namespace tracta

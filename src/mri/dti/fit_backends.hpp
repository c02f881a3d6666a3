// What the backends of the fit share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "base/math/symmetric3.hpp"
#include "mri/dti/design.hpp"
#include "mri/dti/measures.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {

/// A sample is usable where it is a positive, finite and normal float.
inline constexpr float kMinUsableSample = std::numeric_limits<float>::min();
inline constexpr float kMaxUsableSample = std::numeric_limits<float>::max();

/// A sample's weight is its signal over the voxel's largest sample, kept within 2 to the ± this power so
/// that squared weights stay well inside a float.
inline constexpr float kMaxLog2Weight = 30;

/// How many times the method weights by the signal that the last solution predicts.
inline int reweightings(FitMethod method) {
  return method == FitMethod::iwls ? 2 : method == FitMethod::wls ? 1 : 0;
}

struct FitJob {
  const Image& scan;
  const Design& design;
  FitMethod method;
  /// One byte a voxel of the scan, or null for every voxel.
  const std::uint8_t* mask;
  const MapPlanes& planes;
};

struct VoxelFit {
  /// mm²/s.
  Tensor tensor;
  double s0;
  /// The RMS error of the usable samples.
  double residual;
};

/// Nothing where the voxel's usable samples cannot determine a tensor.
std::optional<VoxelFit> fit_voxel(const FitJob& job, std::size_t voxel);

/// Each writes the maps of `count` voxels from `first`, and returns how many of them got a tensor.
/// A voxel's result depends on its own samples alone.
std::size_t fit_reference(const FitJob& job, std::size_t first, std::size_t count);
std::size_t fit_simd(const FitJob& job, std::size_t first, std::size_t count);

}  // namespace tracta::mri

// How well the tensors explain each volume of a scan, and which volumes they do not explain.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tracta/diffusion.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// Signal that one slice lacks, as when the head moves during its weighting.
struct SliceLoss {
  /// Along the third voxel axis.
  std::size_t slice = 0;
  /// A share of the predicted signal.
  double share = 0;
};

struct VolumeResidual {
  /// The mean absolute difference from the predicted signal, as a share of the mean unweighted signal.
  double error = 0;
  /// `error` over the median of its shell. 0 where the shell has too few volumes to compare.
  double ratio = 0;
  /// The worst slice, if it lacks enough to make the volume an outlier.
  std::optional<SliceLoss> loss;
  bool is_outlier = false;
};

struct ScanResiduals {
  /// Nothing for a volume that is left out of every fit.
  std::vector<std::optional<VolumeResidual>> volumes;
  /// Whether there are enough voxels and volumes for a bad one to stand out.
  bool can_tell = false;
};

/// Measures a sample of the voxels of `mask`, which is on the scan's grid. A bad volume pulls the fit
/// towards itself and so away from good ones, so outliers are named worst first, and the tensors are
/// fitted again without them.
ScanResiduals volume_residuals(const Dwi& dwi, const Mask& mask, const Execution& execution);

std::vector<std::size_t> outliers_of(const ScanResiduals& residuals);

}  // namespace tracta::mri

// N3's estimate of what each voxel would be without the bias (Sled and others, IEEE Trans Med Imaging 17,
// 1998).
#pragma once

#include <span>
#include <vector>

#include "base/device/placement.hpp"

namespace tracta::mri {

/// The bias blurs the histogram of the logarithms. This undoes a Gaussian blur by a Wiener filter, and takes
/// the mean of the sharp values that a blurred one may have come from.
class HistogramSharpening {
 public:
  explicit HistogramSharpening(CpuBackend backend);

  /// Replaces each logarithm by its excess over that mean.
  void keep_excess(std::span<float> logarithms);

 private:
  /// For the bins from `reach` before the first to `reach` after the last.
  std::vector<float> sharpened(std::span<const float> counts, double sigma, std::size_t reach);

  CpuBackend backend_;
  /// For each frequency, its cosine at each distance from −kPeriod to kPeriod.
  std::vector<std::vector<float>> cosines_;
};

}  // namespace tracta::mri

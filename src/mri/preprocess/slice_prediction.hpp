// What one acquired slice of a volume should hold, by the other volumes.
#pragma once

#include <span>
#include <vector>

#include "mri/preprocess/displacements.hpp"
#include "mri/preprocess/prediction.hpp"
#include "mri/preprocess/slice_table.hpp"

namespace tracta::mri {

/// At points of the brain that the volume and its prediction both see.
struct SliceComparison {
  /// How many of the slice's voxels the points stand for.
  std::size_t voxels = 0;
  std::vector<float> measured;
  std::vector<float> predicted;
};

/// Any thread may use it. The arguments must outlive it.
class SlicePredictor {
 public:
  /// The predictions' sources are places in `members`. The outliers of `table`, as it is at each call, count
  /// as not seen.
  SlicePredictor(const Series& series, const Mask& brain, const Displacements& displacements,
                 std::span<const std::size_t> members, const SliceTable& table, CpuBackend backend);

  SliceComparison compare(std::size_t volume, std::size_t slice, const Prediction& prediction) const;
  /// By the prediction times `gain`, distorted as the volume is.
  void replace(std::size_t volume, std::size_t slice, const Prediction& prediction, double gain) const;

 private:
  Source source_of(std::size_t volume) const;
  void hide_outliers(std::size_t volume, const SamplePoints& points, std::span<float> seen) const;
  Sampled predict(const SamplePoints& points, const Prediction& prediction) const;

  const Series& series_;
  const Mask& brain_;
  const Displacements& displacements_;
  std::span<const std::size_t> members_;
  const SliceTable& table_;
  CpuBackend backend_;
  std::vector<Warp> warps_;
  std::size_t slice_axis_;
  /// Between the voxels that are compared, along both axes of a slice.
  std::size_t spacing_;
};

}  // namespace tracta::mri

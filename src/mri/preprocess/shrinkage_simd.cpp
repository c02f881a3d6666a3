// The shrinkage with the volumes across the lanes. It finds only the components that it keeps.
#include <algorithm>
#include <memory>

#include "mri/preprocess/shrinkage.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/preprocess/shrinkage_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/preprocess/leading_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

struct Factor {
  const float* values;
  std::size_t row_step;
  std::size_t column_step = 1;
};

/// Four rows and some vectors' columns of left · right.
template <std::size_t kVectors>
HWY_INLINE void multiply_block(Factor left, Factor right, std::size_t depth, float* to, std::size_t to_step) {
  Floats sums[4][kVectors];
  HWY_UNROLL(4) for (auto& row : sums) { HWY_UNROLL(3) for (Floats& sum : row) sum = zeros(); }
  for (std::size_t k = 0; k < depth; ++k, left.values += left.column_step, right.values += right.row_step) {
    Floats columns[kVectors];
    HWY_UNROLL(3) for (std::size_t v = 0; v < kVectors; ++v) columns[v] = load(right.values + v * kLanes);
    HWY_UNROLL(4) for (std::size_t row = 0; row < 4; ++row) {
      const Floats entry = splat(left.values[row * left.row_step]);
      HWY_UNROLL(3)
      for (std::size_t v = 0; v < kVectors; ++v) sums[row][v] = MulAdd(entry, columns[v], sums[row][v]);
    }
  }
  HWY_UNROLL(4) for (std::size_t row = 0; row < 4; ++row) {
    HWY_UNROLL(3)
    for (std::size_t v = 0; v < kVectors; ++v) store(sums[row][v], to + row * to_step + v * kLanes);
  }
}

/// Rounds the rows up to fours and the columns to vectors. With `lower` it may leave out what lies above the
/// diagonal.
void multiply(Factor left, Factor right, std::size_t rows, std::size_t depth, std::size_t columns, float* to,
              std::size_t to_step, bool lower = false) {
  for (std::size_t at = 0; at < columns; at += 3 * kLanes) {
    const Factor panel{right.values + at, right.row_step};
    for (std::size_t row = lower ? at / 4 * 4 : 0; row < rows; row += 4) {
      const Factor part{left.values + row * left.row_step, left.row_step, left.column_step};
      const std::size_t width = (lower ? std::min(columns, row + 4) : columns) - at;
      float* const block = to + row * to_step + at;
      if (width > 2 * kLanes) {
        multiply_block<3>(part, panel, depth, block, to_step);
      } else if (width > kLanes) {
        multiply_block<2>(part, panel, depth, block, to_step);
      } else {
        multiply_block<1>(part, panel, depth, block, to_step);
      }
    }
  }
}

class SimdShrinker final : public Shrinker {
 public:
  explicit SimdShrinker(std::size_t volumes)
      : volumes_(volumes),
        stride_(padded(volumes)),
        mean_(stride_),
        columns_(stride_ * stride_),
        leading_(volumes) {}

  std::size_t row_length() const override { return stride_; }

  float add_estimates(const Patch& patch) override {
    const std::size_t voxels = patch.rows.size();
    const auto unit = static_cast<float>(std::sqrt(static_cast<double>(voxels - 1) * patch.variance));
    centre(patch, 1 / unit);
    const float trace = row_dot(centred_.data(), centred_.data(), voxels * stride_);
    if (!(trace <= ShrinkageRule::kMostTrace)) {
      const auto weight = static_cast<float>(ShrinkageRule::weight(static_cast<double>(volumes_)));
      for (std::size_t voxel = 0; voxel < voxels; ++voxel)
        row_blend(weight, patch.rows[voxel], 1, patch.sums[voxel], stride_, patch.sums[voxel]);
      return weight;
    }
    const ShrinkageRule rule(volumes_, voxels);
    fill_covariance(voxels);
    const std::optional<std::size_t> rank = leading_.find(static_cast<float>(rule.edge), trace);
    if (!rank) return reference_shrinker(volumes_)->add_estimates(patch);

    const auto weight = static_cast<float>(ShrinkageRule::weight(project(voxels, *rank, rule)));
    for (std::size_t at = 0; at < stride_; at += kLanes) {
      const Floats mean = splat(weight) * load(mean_.data() + at), scale = splat(weight * unit);
      const float* estimate = centred_.data() + at;
      for (float* const sum : patch.sums) {
        store(MulAdd(scale, load(estimate), mean) + load(sum + at), sum + at);
        estimate += stride_;
      }
    }
    return weight;
  }

 private:
  void centre(const Patch& patch, float scale) {
    centred_.reserve(padded(patch.rows.size()) * stride_);
    scores_.reserve(padded(patch.rows.size()) * stride_);
    const std::size_t stride = stride_;
    for (std::size_t at = 0; at < stride; at += kLanes) {
      Floats even = zeros(), odd = zeros();
      for (const float* const row : patch.rows) {
        const Floats sum = odd + load(row + at);
        odd = even;
        even = sum;
      }
      const Floats mean = (even + odd) / splat(static_cast<float>(patch.rows.size()));
      store(mean, mean_.data() + at);
      float* to = centred_.data() + at;
      for (const float* const row : patch.rows) {
        store(splat(scale) * (load(row + at) - mean), to);
        to += stride;
      }
    }
    // Rows that pad the last block would otherwise be shrunk over and over, down to slow subnormal numbers.
    std::fill(centred_.data() + patch.rows.size() * stride,
              centred_.data() + (patch.rows.size() + 3) / 4 * 4 * stride, 0.0F);
  }

  void fill_covariance(std::size_t voxels) {
    float* const matrix = leading_.matrix();
    multiply({centred_.data(), 1, stride_}, {centred_.data(), stride_}, volumes_, voxels, volumes_, matrix,
             stride_, true);
    for (std::size_t row = 0; row < volumes_; ++row) {
      for (std::size_t column = row + 1; column < volumes_; ++column)
        matrix[row * stride_ + column] = matrix[column * stride_ + row];
      std::fill(matrix + row * stride_ + volumes_, matrix + (row + 1) * stride_, 0.0F);
    }
  }

  /// Replaces the centred samples by their estimates, and returns the sum of the shares.
  double project(std::size_t voxels, std::size_t rank, const ShrinkageRule& rule) {
    const std::size_t width = padded(rank);
    std::fill_n(columns_.data(), volumes_ * width, 0.0F);
    double kept = 0;
    for (std::size_t k = 0; k < rank; ++k) {
      const auto share = static_cast<float>(rule.share(leading_.value(k)));
      kept += share;
      for (std::size_t i = 0; i < volumes_; ++i)
        columns_.data()[i * width + k] = share * leading_.vectors()[k * stride_ + i];
    }
    multiply({centred_.data(), stride_}, {columns_.data(), width}, voxels, volumes_, rank, scores_.data(),
             width);
    multiply({scores_.data(), width}, {leading_.vectors(), stride_}, voxels, rank, volumes_, centred_.data(),
             stride_);
    return kept;
  }

  std::size_t volumes_;
  std::size_t stride_;
  AlignedFloats mean_;
  /// Voxels by volumes, less the mean, and in the unit that the rule wants.
  AlignedFloats centred_;
  AlignedFloats scores_;
  AlignedFloats columns_;
  LeadingVectors leading_;
};

}  // namespace

std::unique_ptr<Shrinker> lane_shrinker(std::size_t volumes) {
  return std::make_unique<SimdShrinker>(volumes);
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(lane_shrinker);

std::unique_ptr<Shrinker> simd_shrinker(std::size_t volumes) {
  return HWY_DYNAMIC_DISPATCH(lane_shrinker)(volumes);
}

}  // namespace tracta::mri
#endif

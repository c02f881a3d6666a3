#include "mri/volume_io/tensor_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::mri {
namespace {

/// The volume that holds each of xx yy zz xy xz yz.
using ComponentOrder = std::array<std::size_t, 6>;
constexpr ComponentOrder kOurOrder{0, 1, 2, 3, 4, 5};
constexpr ComponentOrder kUpperTriangle{0, 3, 5, 1, 2, 4};
constexpr ComponentOrder kLowerTriangle{0, 2, 5, 1, 3, 4};
constexpr ComponentOrder kFullMatrix{0, 4, 8, 1, 2, 5};

struct TensorConvention {
  ComponentOrder order = kOurOrder;
  /// Takes the stored axes to world axes.
  Mat3 frame = kIdentity;
};

TensorConvention convention_of(TensorLayout layout, const Grid& grid) {
  if (layout == TensorLayout::fsl) return {kUpperTriangle, fsl_frame(grid)};
  if (layout == TensorLayout::dipy) return {kLowerTriangle, fsl_frame(grid)};
  if (layout == TensorLayout::ants) return {kLowerTriangle, with_unit_columns(grid.voxel_to_world.linear)};
  return {layout == TensorLayout::symmatrix ? kLowerTriangle : kOurOrder};
}

/// Row r gives output volume r as a weighted sum of the input's volumes.
using VolumeWeights = std::vector<std::vector<double>>;

Image mix_volumes(const Image& input, const VolumeWeights& weights) {
  const Image floats = as_float32(input);
  const std::size_t voxels = input.grid.voxel_count();
  const FloatImage mixed(input.grid, weights.size());
  for (std::size_t to = 0; to < weights.size(); ++to) {
    float* const target = mixed.volume(to).data();
    for (std::size_t from = 0; from < input.volumes; ++from) {
      const auto weight = static_cast<float>(weights[to][from]);
      if (weight == 0) continue;
      const float* const source = &float_samples(floats)[from * voxels];
#pragma omp simd
      for (std::size_t voxel = 0; voxel < voxels; ++voxel) target[voxel] += weight * source[voxel];
    }
  }
  return mixed.image;
}

/// M·D·Mᵀ in every voxel, with the components moved from one order to the other.
Image transform_tensors(const Image& input, const ComponentOrder& from, const Mat3& m,
                        const ComponentOrder& to) {
  if (from == to && m == kIdentity && input.volumes == 6) return as_float32(input);
  constexpr std::array<std::array<std::size_t, 2>, 6> kEntries{
      {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
  VolumeWeights weights(6, std::vector<double>(input.volumes));
  for (std::size_t out = 0; out < 6; ++out) {
    const auto [i, j] = kEntries[out];
    for (std::size_t in = 0; in < 6; ++in) {
      const auto [k, l] = kEntries[in];
      weights[to[out]][from[in]] = m[i][k] * m[j][l] + (k != l ? m[i][l] * m[j][k] : 0);
    }
  }
  return mix_volumes(input, weights);
}

/// Teem's confidence: a tensor counts from 0.5 up.
Image without_doubtful_tensors(const Image& stored) {
  const std::size_t voxels = stored.grid.voxel_count();
  std::vector<float> confidence(voxels);
  read_samples(stored, 0, confidence);
  const FloatImage kept(stored.grid, stored.volumes - 1);
  read_samples(stored, voxels, kept.values);
  for (std::size_t index = 0; index < kept.values.size(); ++index) {
    if (!(confidence[index % voxels] >= 0.5F)) kept.values[index] = 0;
  }
  return kept.image;
}

/// Diffusion is positive in every direction, so a wrong order shows as tensors that are not.
double share_not_positive(const Image& floats, const ComponentOrder& order) {
  const std::span<const float> values = float_samples(floats);
  const std::size_t voxels = floats.grid.voxel_count();
  std::size_t filled = 0;
  std::size_t negative = 0;
  for (std::size_t voxel = 0; voxel < voxels; voxel += voxels > 100'000 ? 7 : 1) {
    if (!(std::abs(values[voxel]) > 0)) continue;
    ++filled;
    const auto at = [&](std::size_t component) -> double {
      return values[order[component] * voxels + voxel];
    };
    // So that an eigenvalue of 0 passes however it was rounded.
    const double slack = 1e-3 * (at(0) + at(1) + at(2));
    const Mat3 d{
        {{at(0) + slack, at(3), at(4)}, {at(3), at(1) + slack, at(5)}, {at(4), at(5), at(2) + slack}}};
    negative += d[0][0] > 0 && d[0][0] * d[1][1] > at(3) * at(3) && determinant(d) > 0 ? 0 : 1;
  }
  return static_cast<double>(negative) / static_cast<double>(std::max<std::size_t>(filled, 1));
}

/// Whether a lower triangle gives other tensors in DIPY's or in ANTs' axes than in the world's.
bool axes_matter(const Image& floats) {
  const std::size_t voxels = floats.grid.voxel_count();
  const std::span<const float> stored = float_samples(floats);
  return std::ranges::any_of(std::array{TensorLayout::dipy, TensorLayout::ants}, [&](TensorLayout layout) {
    const Image turned =
        transform_tensors(floats, kLowerTriangle, convention_of(layout, floats.grid).frame, kLowerTriangle);
    const std::span<const float> other = float_samples(turned);
    for (std::size_t i = 0; i < stored.size(); ++i) {
      // A thousandth of xx, which is a turn of far less than a degree.
      if (std::abs(other[i] - stored[i]) > 1e-3F * std::abs(stored[i % voxels])) return true;
    }
    return false;
  });
}

void check_layout_fits(const ImageHeader& header, const Image& floats, TensorLayout layout, bool was_named,
                       const Execution& execution) {
  const auto misfit = [&](TensorLayout tried) {
    return share_not_positive(floats, convention_of(tried, floats.grid).order);
  };
  const double share = misfit(layout);
  if (share < 0.25) return;
  const TensorLayout best =
      std::ranges::min({TensorLayout::mrtrix, TensorLayout::fsl, TensorLayout::dipy}, {}, misfit);
  if (misfit(best) > share / 2) return;
  const std::string cause = fmt::format("in the {} layout {:.0f}% of its tensors are not positive definite",
                                        kTensorLayoutNames.at(static_cast<std::size_t>(layout)), 100 * share);
  const Error error = file_error(
      header.path, cause,
      fmt::format("Its values suggest --tensor-layout {}{}",
                  kTensorLayoutNames.at(static_cast<std::size_t>(best)),
                  best == TensorLayout::dipy ? ", or ants or symmatrix, by the axes that they are in" : ""));
  if (!was_named) throw Error(error);
  warn(execution, error.what());
}

}  // namespace

bool could_hold_tensors(const ImageHeader& header) {
  return header.kind != VolumeKind::unspecified || (header.image.volumes == 6 && !header.gradients);
}

Image read_tensors(const ImageHeader& header, std::optional<TensorLayout> layout,
                   const Execution& execution) {
  if (!could_hold_tensors(header)) {
    throw file_error(
        header.path,
        fmt::format("it has {}, and a tensor image has 6", count_of(header.image.volumes, "volume")),
        "Give the tensor that `tracta dti fit` wrote");
  }
  const Image stored = as_float32(read_image(header, execution));
  const VolumeKind kind = header.kind;
  if (kind != VolumeKind::unspecified && kind != VolumeKind::lower_triangle) {
    if (layout)
      warn(execution,
           header.path.string() + ": its header names its layout, so --tensor-layout is not used.");
    const bool masked = kind == VolumeKind::masked_upper_triangle || kind == VolumeKind::masked_matrix;
    const Image tensors = masked ? without_doubtful_tensors(stored) : stored;
    return transform_tensors(tensors, tensors.volumes == 9 ? kFullMatrix : kUpperTriangle,
                             header.measurement_frame, kOurOrder);
  }
  const TensorLayout chosen =
      layout.value_or(kind == VolumeKind::lower_triangle ? TensorLayout::symmatrix : TensorLayout::mrtrix);
  check_layout_fits(header, stored, chosen, layout.has_value(), execution);
  if (!layout && kind == VolumeKind::lower_triangle && !header.states_axes && axes_matter(stored)) {
    throw file_error(header.path,
                     "it does not say in which axes its tensors are, and a wrong guess would turn the fibres",
                     "Add --tensor-layout dipy if DIPY wrote it, --tensor-layout ants if ANTs did, or "
                     "--tensor-layout symmatrix for world axes");
  }
  TensorConvention convention = convention_of(chosen, stored.grid);
  if (chosen == TensorLayout::mrtrix || chosen == TensorLayout::symmatrix)
    convention.frame = header.measurement_frame;
  return transform_tensors(stored, convention.order, convention.frame, kOurOrder);
}

Image in_layout(const Image& tensors, TensorLayout layout) {
  const TensorConvention convention = convention_of(layout, tensors.grid);
  return transform_tensors(tensors, kOurOrder, inverse(convention.frame), convention.order);
}

void write_tensors(OutputFile& file, const Image& tensors, TensorLayout layout, const Execution& execution,
                   const ImageSpace& space) {
  const ImageFormat& format = check_image_extension(file.destination());
  ImageHeader header{.kind = format.tensors, .space = space};
  TensorConvention convention{kUpperTriangle};
  if (format.name == kMifFormat) layout = TensorLayout::mrtrix;
  if (header.kind == VolumeKind::unspecified) {
    convention = convention_of(layout, tensors.grid);
    if (layout == TensorLayout::symmatrix || layout == TensorLayout::ants)
      header.kind = VolumeKind::lower_triangle;
  }
  header.measurement_frame = convention.frame;
  header.image = transform_tensors(tensors, kOurOrder, inverse(convention.frame), convention.order);
  format.write(file, header, execution);
}

Image read_vectors(const ImageHeader& header, const Execution& execution) {
  if (header.image.volumes != 3) {
    throw file_error(
        header.path,
        fmt::format("it has {}, and a vector field has 3", count_of(header.image.volumes, "volume")),
        "Give an image whose volumes are the x, y and z of world vectors");
  }
  Image stored = read_image(header, execution);
  if (header.measurement_frame == kIdentity) return stored;
  VolumeWeights weights;
  for (const Vec3& row : header.measurement_frame) weights.emplace_back(row.begin(), row.end());
  return mix_volumes(stored, weights);
}

}  // namespace tracta::mri

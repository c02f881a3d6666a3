#include "mri/volume/masks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

template <class Value, class Predicate>
Mask mask_where(const Image& image, std::size_t volumes, Predicate predicate) {
  const std::size_t voxels = image.grid.voxel_count();
  Mask mask{image.grid, std::vector<std::uint8_t>(voxels)};
  std::array<Value, 2048> values{};
  for (std::size_t volume = 0; volume < volumes; ++volume) {
    for (std::size_t first = 0; first < voxels; first += values.size()) {
      const std::size_t count = std::min(values.size(), voxels - first);
      read_samples(image, volume * voxels + first, std::span(values).first(count));
      std::uint8_t* inside = &mask.inside[first];
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) inside[i] |= predicate(values[i]) ? 1 : 0;
    }
  }
  return mask;
}

}  // namespace

Mask nonzero_mask(const Image& image) {
  const auto zero = static_cast<float>(scale_rounding(image));
  return mask_where<float>(image, image.volumes, [zero](float value) { return std::abs(value) > zero; });
}

double label_tolerance(const Image& image) { return scale_rounding(image) + 0.01; }

Mask label_mask(const Image& image, double label) {
  const double tolerance = std::min(label_tolerance(image), 0.5);
  return mask_where<double>(image, 1, [=](double value) { return std::abs(value - label) < tolerance; });
}

Mask resampled(const Mask& mask, const Grid& grid) {
  if (same_grid(mask.grid, grid)) return {grid, mask.inside};
  const Affine to_mask = inverse(mask.grid.voxel_to_world) * grid.voxel_to_world;
  Mask result{grid, std::vector<std::uint8_t>(grid.voxel_count())};
  for (std::size_t index = 0; index < result.inside.size(); ++index) {
    const auto source = nearest_voxel(mask.grid, to_mask * voxel_coordinates(grid, index));
    result.inside[index] = source ? mask.inside[*source] : 0;
  }
  return result;
}

std::size_t count_inside(const Mask& mask) {
  const std::uint8_t* const inside = mask.inside.data();
  const std::size_t voxels = mask.inside.size();
  // No grid has as many voxels as this overflows at.
  std::uint32_t count = 0;
#pragma omp simd reduction(+ : count)
  for (std::size_t i = 0; i < voxels; ++i) count += inside[i] != 0 ? 1 : 0;
  return count;
}

Image to_image(Mask mask) {
  const auto owner = std::make_shared<Mask>(std::move(mask));
  return {.grid = owner->grid, .type = SampleType::uint8, .samples = {owner, owner->inside.data()}};
}

}  // namespace tracta::mri

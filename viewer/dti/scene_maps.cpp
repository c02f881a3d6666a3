#include "viewer/dti/scene_maps.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "base/math/algebra.hpp"
#include "mri/volume/brain_size.hpp"

namespace tracta::viewer {

double display_high(const Image& map, int thousandths) {
  std::vector<float> values;
  std::ranges::copy_if(mri::float_samples(map), std::back_inserter(values),
                       [](float value) { return value > 0; });
  if (values.empty()) return 1;
  const auto near_top = values.begin() + std::ssize(values) * thousandths / 1000;
  std::ranges::nth_element(values, near_top);
  return mri::to_figures(*near_top, 2);
}

double display_low(const Image& map) {
  const std::span<const float> values = mri::float_samples(map);
  if (std::ranges::min(values) >= 0) return 0;
  const mri::FloatImage negated(map.grid, 1);
  std::ranges::transform(values, negated.values.begin(), std::negate());
  return -display_high(negated.image);
}

mri::FloatImage finite_volume(const Image& image, std::size_t volume) {
  mri::FloatImage finite(image.grid, 1);
  mri::read_samples(image, volume * finite.values.size(), finite.values);
  std::ranges::replace_if(finite.values, [](float value) { return !std::isfinite(value); }, 0.0F);
  return finite;
}

LengthsAndDirections::LengthsAndDirections(const Image& vectors) {
  const Image floats = mri::as_float32(vectors);
  const std::span<const float> values = mri::float_samples(floats);
  const std::size_t voxels = vectors.grid.voxel_count();
  const mri::FloatImage sizes(vectors.grid, 1);
  const mri::FloatImage units(vectors.grid, 3);
  for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
    const Vec3 vector{values[voxel], values[voxels + voxel], values[2 * voxels + voxel]};
    const double length = norm(vector);
    if (!(length > 0 && length < std::numeric_limits<float>::max())) continue;
    sizes.values[voxel] = static_cast<float>(length);
    for (std::size_t axis = 0; axis < 3; ++axis)
      units.volume(axis)[voxel] = static_cast<float>(vector[axis] / length);
  }
  lengths = sizes.image;
  directions = units.image;
}

}  // namespace tracta::viewer

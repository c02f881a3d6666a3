#include "mri/volume/lattice.hpp"

#include <vector>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

Image sampled_on(const Lattice& lattice, const Image& image) {
  const auto& [first, stride, size] = lattice;
  Affine to_voxel;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    to_voxel.linear[axis][axis] = static_cast<double>(stride[axis]);
    to_voxel.offset[axis] = static_cast<double>(first[axis]);
  }
  const FloatImage result({size, image.grid.voxel_to_world * to_voxel}, image.volumes);
  const auto [width, height, depth] = image.grid.size;
  std::vector<float> row((size[0] - 1) * stride[0] + 1);
  float* next = result.values.data();
  for (std::size_t volume = 0; volume < image.volumes; ++volume) {
    for (std::size_t z = 0; z < size[2]; ++z) {
      const std::size_t slice = volume * depth + first[2] + z * stride[2];
      for (std::size_t y = 0; y < size[1]; ++y) {
        read_samples(image, (slice * height + first[1] + y * stride[1]) * width + first[0], row);
        for (std::size_t x = 0; x < row.size(); x += stride[0]) *next++ = row[x];
      }
    }
  }
  return result.image;
}

}  // namespace tracta::mri

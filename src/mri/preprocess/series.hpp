// A scan while it is being cleaned.
#pragma once

#include <span>
#include <vector>

#include "base/device/host.hpp"
#include "mri/volume/filters.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/diffusion.hpp"

namespace tracta::mri {

/// Whole volumes of floats, one after another, that a step changes in place.
struct Volumes {
  std::size_t count() const { return values.size() / voxels_in(size); }
  std::span<float> operator[](std::size_t volume) const {
    return values.subspan(volume * voxels_in(size), voxels_in(size));
  }

  Size size;
  std::span<float> values;
};

/// Every sample is finite.
struct Series {
  const Grid& grid() const { return samples.image.grid; }
  Dwi dwi() const { return {samples.image, gradients, acquisition}; }
  Volumes volumes(std::size_t first, std::size_t count) const {
    return {grid().size, samples.values.subspan(first * grid().voxel_count(), count * grid().voxel_count())};
  }
  Volumes volumes() const { return {grid().size, samples.values}; }

  FloatImage samples;
  std::vector<Gradient> gradients;
  Acquisition acquisition;
};

/// Writes the values of the image's volumes from `first` on. Those that are not finite, or too large to square,
/// become 0, and their number is returned.
std::size_t copy_volumes(const Image& image, std::size_t first, const Volumes& to, const Host& host);

/// Of those volumes.
std::vector<float> mean_volume(const Volumes& volumes, std::span<const std::size_t> members, const Host& host);

}  // namespace tracta::mri

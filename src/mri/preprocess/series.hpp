// A scan while it is being cleaned.
#pragma once

#include <span>
#include <vector>

#include "base/device/host.hpp"
#include "mri/volume/filters.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/diffusion.hpp"

namespace tracta::mri {

/// Whole volumes of floats, which a step changes in place.
struct Volumes {
  std::size_t count() const { return places.empty() ? values.size() / voxels_in(size) : places.size(); }
  std::span<float> operator[](std::size_t volume) const {
    return values.subspan((places.empty() ? volume : places[volume]) * voxels_in(size), voxels_in(size));
  }

  Size size;
  /// One volume after another.
  std::span<float> values;
  /// If there are any, only those volumes count.
  std::span<const std::size_t> places;
};

/// Every sample is finite.
struct Series {
  const Grid& grid() const { return samples.image.grid; }
  Dwi dwi() const { return {samples.image, gradients, acquisition}; }
  Volumes volumes(std::span<const std::size_t> places = {}) const {
    return {grid().size, samples.values, places};
  }
  /// Forgets the volumes after those.
  void keep_first(std::size_t count);

  FloatImage samples;
  std::vector<Gradient> gradients;
  Acquisition acquisition;
};

/// Writes the values of one volume. Those that are not finite, or too large to square, become 0, and their
/// number is returned.
std::size_t copy_volume(const Image& image, std::size_t volume, std::span<float> to);

/// A copy of one volume.
Image image_of(const Grid& grid, std::span<const float> values);

/// Each voxel by its own factor.
void multiply_volumes(const Volumes& volumes, std::span<const float> factors, const Host& host);

std::vector<float> mean_volume(const Volumes& volumes, const Host& host);

}  // namespace tracta::mri

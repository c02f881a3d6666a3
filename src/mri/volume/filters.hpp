// Separable filters on one volume. Past each face of the grid a volume goes on as its mirror image.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "base/device/host.hpp"
#include "tracta/geometry.hpp"

namespace tracta::mri {

/// Voxels along each axis.
using Size = std::array<std::size_t, 3>;

inline std::size_t voxels_in(const Size& size) { return size[0] * size[1] * size[2]; }
/// From one voxel to the next along each axis.
inline Size strides_of(const Size& size) { return {1, size[0], size[0] * size[1]}; }

/// The index that stands for any other: … 1 0 | 0 1 2 | 2 1 …
inline std::size_t mirrored(std::ptrdiff_t index, std::size_t size) {
  const auto period = static_cast<std::ptrdiff_t>(2 * size);
  const auto within = static_cast<std::size_t>((index % period + period) % period);
  return within < size ? within : 2 * size - 1 - within;
}

/// For each axis an odd number of weights, of which the middle one is the voxel's own.
using Taps = std::array<std::vector<float>, 3>;

Taps gaussian_taps(const Vec3& sigma_voxels);
Taps gaussian_taps(const Grid& grid, double sigma_mm);

/// `to` must not overlap `from`.
void filter_volume(std::span<const float> from, std::span<float> to, const Size& size, const Taps& taps,
                   const Host& host);

std::vector<float> filtered(std::span<const float> from, const Size& size, const Taps& taps,
                            const Host& host);

}  // namespace tracta::mri

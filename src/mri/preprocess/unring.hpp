// Removes Gibbs ringing by local shifts of less than a voxel (Kellner and others, Magn Reson Med 76, 2016).
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "mri/preprocess/series.hpp"

namespace tracta::mri {

/// The shifts are multiples of half a voxel over this, up to half a voxel either way.
inline constexpr int kUnringShifts = 20;
/// Ringing is measured by the differences between the voxels this near and this far to one side.
inline constexpr int kUnringNearest = 1;
inline constexpr int kUnringFarthest = 4;
/// Along each axis of a slice. The cost of a voxel grows with the side.
inline constexpr std::size_t kLeastUnringSide = 2 * kUnringFarthest + 2;
inline constexpr std::size_t kMostUnringSide = 1024;

/// In the plane across `slice_axis`, whose sides are within the limits above.
void unring(const Volumes& volumes, std::size_t slice_axis, const Host& host);

/// Where the voxels of a slice lie, from its first.
struct SliceLayout {
  std::array<std::size_t, 2> size;
  std::array<std::size_t, 2> stride;
};

/// The part of frequency (kx, ky), in cycles a voxel, that is unrung along x. The part along y has the two
/// exchanged, and both are 0 at the highest frequency of both.
double unring_share(double kx, double ky);

/// For one thread. It takes the slices by their first voxels.
class SliceUnringer {
 public:
  virtual ~SliceUnringer() = default;

  virtual std::size_t slices_at_once() const = 0;
  virtual void unring_slices(std::span<float* const> slices) = 0;
};

std::unique_ptr<SliceUnringer> reference_unringer(const SliceLayout& layout);
std::unique_ptr<SliceUnringer> simd_unringer(const SliceLayout& layout);

}  // namespace tracta::mri

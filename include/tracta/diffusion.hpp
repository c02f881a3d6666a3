#pragma once

#include <cstddef>
#include <vector>

#include "tracta/geometry.hpp"
#include "tracta/image.hpp"

namespace [[gnu::visibility("default")]] tracta {

/// How one volume was weighted.
struct Gradient {
  /// A unit vector in world axes, or zero.
  Vec3 direction{};
  /// s/mm².
  double b = 0;
  /// What a full B-matrix holds beyond `b · direction · directionᵀ`. Most tables have nothing here.
  Mat3 cross_terms{};
};

/// A volume with b up to this counts as unweighted; the fit still uses its own b.
inline constexpr double kMaxUnweightedB = 50;

/// The direction in which echo-planar imaging distorts a volume.
struct PhaseEncoding {
  /// A voxel axis: 0, 1 or 2.
  std::size_t axis = 1;
  /// 1 towards higher indices (BIDS's `j`), -1 towards lower ones (`j-`), and 0 where only the axis is known.
  int sign = 0;
  /// BIDS's `TotalReadoutTime`, or 0 where it is not known.
  double readout_seconds = 0;

  bool operator==(const PhaseEncoding&) const = default;
};

/// How a scan was acquired, as far as its cleaning must know.
struct Acquisition {
  /// One for each volume, or none where nothing is known.
  std::vector<PhaseEncoding> phase_encodings;
  /// The voxel axis across the acquired slices.
  std::size_t slice_axis = 2;
  /// The scanner made more voxels in a slice than it measured.
  bool is_interpolated = false;
};

/// A diffusion-weighted scan, with one gradient a volume. A volume with a zero direction and
/// b above `kMaxUnweightedB` says nothing about a tensor, and is left out of every computation.
struct Dwi {
  Image image;
  std::vector<Gradient> gradients;
  Acquisition acquisition;
};

}  // namespace tracta

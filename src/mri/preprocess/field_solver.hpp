// The smooth shift along one axis under which two images, which it distorted in opposite ways, agree
// (Ruthotto and others, Phys Med Biol 57, 2012).
#pragma once

#include <array>
#include <vector>

#include "mri/volume/filters.hpp"

namespace tracta::mri {

/// The third axis is the phase axis, so that its lines lie side by side.
struct OpposedPair {
  Size size{};
  Vec3 voxel_mm{};
  /// The brightest tissue is near 256 in both.
  std::array<std::vector<float>, 2> images;
  /// How far the shift moved each. They have opposite signs, and differ by 2.
  std::array<float, 2> shares{1, -1};
};

/// In voxels, on the faces between the voxels of each line, and so with one more plane than the images have.
/// It folds neither image. `is_rough` finds it at half the resolution only.
std::vector<float> solve_shift(const OpposedPair& pair, bool is_rough, const Host& host);

}  // namespace tracta::mri

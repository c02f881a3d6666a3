// The 300 even axes as a mesh on the sphere, on which FODs are split into lobes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "tracta/geometry.hpp"

namespace tracta::mri {

inline constexpr std::size_t kMeshAxes = 300;

class AxisMesh {
 public:
  /// An axis and its nearest others, by rising index.
  using Patch = std::array<std::uint16_t, 7>;

  static const AxisMesh& shared();

  const Patch& patch(std::size_t axis) const { return patches_[axis]; }
  /// The solid angle that an axis and its opposite stand for. All add up to 4π.
  double area(std::size_t axis) const { return areas_[axis]; }

  /// The axis that is nearest, to within a degree or so, to a vector that is finite and not zero.
  std::size_t nearest(const Vec3& vector) const {
    const Vec3 size{std::abs(vector[0]), std::abs(vector[1]), std::abs(vector[2])};
    const std::size_t wider = size[1] > size[0] ? 1 : 0;
    const std::size_t face = size[2] > size[wider] ? 2 : wider;
    const std::array round{vector[1], vector[2], vector[0], vector[1]};
    const double scale = kHalfSide / vector[face];
    const auto cell = [&](double along) {
      return static_cast<std::size_t>(std::min(static_cast<int>(along * scale + kHalfSide), kSide - 1));
    };
    return cube_[(face * kSide + cell(round[face])) * kSide + cell(round[face + 1])];
  }

 private:
  static constexpr int kSide = 64;
  static constexpr double kHalfSide = kSide / 2.0;

  AxisMesh();
  void find_patches();
  void find_areas();
  void fill_cube();

  std::vector<Patch> patches_;
  std::vector<double> areas_;
  /// The nearest axis to each cell of three faces of a cube.
  std::vector<std::uint16_t> cube_;
};

}  // namespace tracta::mri

#include "mri/connectome/axis_mesh.hpp"

#include <numbers>
#include <numeric>

#include "base/math/algebra.hpp"
#include "mri/fod/axes.hpp"
#include "mri/fod/harmonics.hpp"

namespace tracta::mri {

const AxisMesh& AxisMesh::shared() {
  static const AxisMesh kMesh;
  return kMesh;
}

AxisMesh::AxisMesh() {
  find_patches();
  find_areas();
  fill_cube();
}

void AxisMesh::find_patches() {
  const std::span<const Vec3> axes = even_axes();
  std::array<std::uint16_t, kMeshAxes> all{};
  std::iota(all.begin(), all.end(), 0);
  for (const Vec3& axis : axes) {
    Patch& patch = patches_.emplace_back();
    const auto remoteness = [&](std::size_t other) { return -std::abs(dot(axis, axes[other])); };
    std::ranges::partial_sort_copy(all, patch, {}, remoteness, remoteness);
    std::ranges::sort(patch);
  }
}

/// The most even areas with which every harmonic up to degree 8 has its true integral.
void AxisMesh::find_areas() {
  const Matrix basis = harmonic_matrix(even_axes(), kFodDegree);
  Matrix integrals(kFodTerms, 1);
  integrals(0, 0) = std::sqrt(4 * std::numbers::pi);
  const Matrix areas = basis * solved(transposed(basis) * basis, integrals);
  areas_.assign(areas.values().begin(), areas.values().end());
}

void AxisMesh::fill_cube() {
  const std::span<const Vec3> axes = even_axes();
  std::uint16_t best = 0;
  for (std::size_t face = 0; face < 3; ++face) {
    for (int row = 0; row < kSide; ++row) {
      for (int place = 0; place < kSide; ++place) {
        Vec3 centre{};
        centre[face] = kHalfSide;
        centre[(face + 1) % 3] = row + 0.5 - kHalfSide;
        centre[(face + 2) % 3] = place + 0.5 - kHalfSide;
        // A walk from the last cell's axis is short.
        const auto closeness = [&](std::size_t axis) { return std::abs(dot(centre, axes[axis])); };
        for (std::size_t from = kMeshAxes; from != best;) {
          from = best;
          best = std::ranges::max(patches_[from], {}, closeness);
        }
        cube_.push_back(best);
      }
    }
  }
}

}  // namespace tracta::mri

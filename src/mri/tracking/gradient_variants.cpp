#include "mri/tracking/gradient_variants.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string_view>

#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

/// Tables this close differ by less than noise turns a tensor, and count as one.
constexpr double kSameTableDegrees = 4;

/// Takes directions to the axes of `from`, flips and swaps them, and reads them in the axes of `to`.
void add_flips_and_swaps(const Mat3& from, const Mat3& to, std::string_view suffix,
                         std::vector<GradientVariant>& variants) {
  std::array<std::size_t, 3> source{0, 1, 2};
  do {
    for (const std::size_t flipped : {3, 0, 1, 2}) {
      GradientVariant variant;
      Mat3 change{};
      for (std::size_t axis = 0; axis < 3; ++axis) {
        change[axis][source[axis]] = axis == flipped ? -1 : 1;
        variant.axes += std::string(axis > 0 ? " " : "") + (axis == flipped ? "-" : "") + "xyz"[source[axis]];
      }
      variant.axes += suffix;
      variant.world_change = to * change * inverse(from);
      const auto is_same = [&](const GradientVariant& other) {
        return degrees_between(variant, other) < kSameTableDegrees;
      };
      if (variants.size() < kPlainVariants || std::ranges::none_of(variants, is_same))
        variants.push_back(variant);
    }
  } while (std::ranges::next_permutation(source).found);
}

}  // namespace

std::vector<GradientVariant> gradient_variants(const Mat3& frame, const Grid& grid) {
  // They are named as in a bvec, whose axes are always left-handed.
  Mat3 voxel_axes = with_unit_columns(grid.voxel_to_world.linear);
  if (determinant(voxel_axes) > 0) {
    for (Vec3& row : voxel_axes) row[0] = -row[0];
  }
  std::vector<GradientVariant> variants;
  add_flips_and_swaps(frame, frame, "", variants);
  add_flips_and_swaps(voxel_axes, voxel_axes, " of the voxel axes", variants);
  add_flips_and_swaps(kIdentity, kIdentity, " of the world axes", variants);
  add_flips_and_swaps(frame, voxel_axes, " read in voxel axes", variants);
  add_flips_and_swaps(frame, kIdentity, " read in world axes", variants);
  return variants;
}

double degrees_between(const GradientVariant& a, const GradientVariant& b) {
  const Mat3 turn = a.world_change * inverse(b.world_change);
  // A direction and its opposite are the same, so a mirror counts as the turn that is its negative.
  const double trace = (turn[0][0] + turn[1][1] + turn[2][2]) * (determinant(turn) < 0 ? -1 : 1);
  return std::acos(std::clamp((trace - 1) / 2, -1.0, 1.0)) * 180 / std::numbers::pi;
}

std::vector<Gradient> with_variant(std::vector<Gradient> gradients, const GradientVariant& variant) {
  const Mat3& change = variant.world_change;
  for (Gradient& gradient : gradients) {
    gradient.direction = normalised(change * gradient.direction);
    gradient.cross_terms = change * gradient.cross_terms * transposed(change);
  }
  return gradients;
}

}  // namespace tracta::mri

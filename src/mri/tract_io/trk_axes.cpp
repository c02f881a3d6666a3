#include "mri/tract_io/trk_axes.hpp"

#include <algorithm>
#include <vector>

#include "base/math/algebra.hpp"

namespace tracta::mri {

Affine corner_millimetres_to_voxel(const Vec3& sides) {
  return {{{{1 / sides[0], 0, 0}, {0, 1 / sides[1], 0}, {0, 0, 1 / sides[2]}}}, {-0.5, -0.5, -0.5}};
}

std::size_t world_axis_of(char code) { return std::string_view("rlapsi").find(code) / 2; }

std::string voxel_order_of(const Mat3& linear) {
  Mat3 directions = transposed(with_unit_columns(linear));
  const auto magnitude = [](double value) { return std::abs(value); };
  std::array<std::size_t, 3> turns{0, 1, 2};
  std::ranges::stable_sort(turns, {}, [&](std::size_t axis) {
    return -std::abs(std::ranges::max(directions[axis], {}, magnitude));
  });
  std::string order = "???";
  std::vector<std::size_t> unclaimed{0, 1, 2};
  for (const std::size_t axis : turns) {
    const std::size_t world =
        std::ranges::max(unclaimed, {}, [&](std::size_t other) { return std::abs(directions[axis][other]); });
    order[axis] = (directions[axis][world] > 0 ? "ras" : "lpi")[world];
    std::erase(unclaimed, world);
  }
  return order;
}

double voxel_order_fit(const Mat3& linear, std::string_view order) {
  const Mat3 directions = with_unit_columns(linear);
  double fit = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t world = world_axis_of(order[axis]);
    fit += order[axis] == "ras"[world] ? directions[world][axis] : -directions[world][axis];
  }
  return fit;
}

Mat3 with_clear_voxel_order(Mat3 linear, std::string_view order) {
  const Mat3 directions = with_unit_columns(linear);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t world = world_axis_of(order[axis]);
    if (std::abs(directions[world][axis]) < 0.71) linear[world][axis] *= 1 + 4e-6;
  }
  return linear;
}

Affine reorientation(std::string_view from, std::string_view to, const std::array<std::size_t, 3>& size) {
  Affine result{.linear = {}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::size_t other = 0; other < 3; ++other) {
      if (world_axis_of(from[axis]) != world_axis_of(to[other])) continue;
      const bool flipped = from[axis] != to[other];
      result.linear[axis][other] = flipped ? -1 : 1;
      result.offset[axis] = flipped ? static_cast<double>(size[axis]) - 1 : 0;
    }
  }
  return result;
}

}  // namespace tracta::mri

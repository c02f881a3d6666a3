#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "mri/volume/masks.hpp"
#include "mri/volume/morphology.hpp"
#include "support/synthetic.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {
namespace {

Mask random_mask() {
  Mask mask;
  for (std::size_t& size : mask.grid.size) size = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(2, 7));
  mask.inside = *rc::gen::container<std::vector<std::uint8_t>>(mask.grid.voxel_count(),
                                                               rc::gen::element<std::uint8_t>(0, 1, 1));
  return mask;
}

/// The voxel at this offset, or the nearest one in the grid.
std::size_t neighbour(const Grid& grid, std::size_t voxel, const Vec3& offset) {
  Vec3 at = voxel_coordinates(grid, voxel) + offset;
  for (std::size_t axis = 0; axis < 3; ++axis) at[axis] = std::clamp(at[axis], 0.0, grid.size[axis] - 1.0);
  return *nearest_voxel(grid, at);
}

constexpr std::array<Vec3, 6> kFaces{{{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}}};

std::vector<std::size_t> flood(const Mask& mask, std::size_t start) {
  std::vector<std::size_t> part{start};
  std::vector<bool> seen(mask.inside.size());
  seen[start] = true;
  for (std::size_t next = 0; next < part.size(); ++next) {
    for (const Vec3& face : kFaces) {
      const std::size_t other = neighbour(mask.grid, part[next], face);
      if (seen[other] || mask.inside[other] != mask.inside[start]) continue;
      seen[other] = true;
      part.push_back(other);
    }
  }
  return part;
}

RC_GTEST_PROP(Morphology, LocalOperationsEqualBruteForce, ()) {
  const Mask mask = random_mask();
  const std::array results{majority(mask), eroded(mask), dilated(mask)};
  for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel) {
    int votes = 0;
    for (std::size_t i = 0; i < 27; ++i)
      votes += mask.inside[neighbour(mask.grid, voxel, voxel_coordinates({{3, 3, 3}}, i) - Vec3{1, 1, 1})];
    int faces = mask.inside[voxel];
    for (const Vec3& face : kFaces) faces += mask.inside[neighbour(mask.grid, voxel, face)];
    RC_ASSERT((results[0].inside[voxel] == 1) == (votes > 13));
    RC_ASSERT((results[1].inside[voxel] == 1) == (faces == 7));
    RC_ASSERT((results[2].inside[voxel] == 1) == (faces > 0));
  }
}

RC_GTEST_PROP(Morphology, ComponentsEqualAFloodFill, ()) {
  const Mask mask = random_mask();
  Mask solid = mask;
  solid.inside = *rc::gen::container<std::vector<std::uint8_t>>(mask.inside.size(),
                                                                rc::gen::element<std::uint8_t>(0, 1));
  const Mask filled = with_holes_filled(mask, solid);
  const auto is_solid = [&](std::size_t voxel) { return solid.inside[voxel] == 1; };
  const auto at_edge = [&](std::size_t voxel) {
    return std::ranges::any_of(kFaces,
                               [&](const Vec3& face) { return neighbour(mask.grid, voxel, face) == voxel; });
  };
  for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel) {
    const std::vector<std::size_t> part = flood(mask, voxel);
    RC_ASSERT((filled.inside[voxel] == 1) ==
              (mask.inside[voxel] == 1 || std::ranges::none_of(part, at_edge) ||
               std::ranges::all_of(part, is_solid)));
  }
  Mask sparse = mask;
  for (std::uint8_t& byte : sparse.inside) byte = 1 - byte;
  std::size_t largest = 0;
  for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel) {
    if (sparse.inside[voxel] == 1) largest = std::max(largest, flood(sparse, voxel).size());
  }
  const Mask kept = main_components(sparse, 0.5);
  for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel) {
    RC_ASSERT((kept.inside[voxel] == 1) ==
              (sparse.inside[voxel] == 1 && 2 * flood(sparse, voxel).size() >= largest));
  }
}

Dwi two_volumes(const std::function<std::array<double, 2>(const Vec3&)>& values) {
  return {testing::image_of<2>(testing::centred_grid({40, 30, 30}), values), {{}, {{1, 0, 0}, 1000}}};
}

TEST(BrainMask, KeepsABallButNotWhatHangsFromIt) {
  const Mask mask = brain_mask(two_volumes([](const Vec3& p) -> std::array<double, 2> {
    if (norm(p) < 3) return {NAN, 0};
    if (norm(p - Vec3{0.5, 0.5, 6.5}) < 0.1) return {1e9, 1e9};
    const bool eye =
        norm(p - Vec3{16, 0, 0}) < 3.5 || (p[0] > 0 && p[0] < 16 && std::hypot(p[1], p[2]) < 1.7);
    return norm(p) < 10 || eye ? std::array{1000.0, 400.0} : std::array{30.0, 30.0};
  }));
  for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel) {
    const double radius = norm(mask.grid.voxel_to_world * voxel_coordinates(mask.grid, voxel));
    if (radius > 9 && radius < 13) continue;
    ASSERT_EQ(mask.inside[voxel], radius <= 9 ? 1 : 0) << radius;
  }
}

/// A brain of radius 11 with a ventricle, and round it skull and scalp. An eye touches it, above a neck.
std::array<double, 2> made_up_head(const Vec3& p) {
  if (norm(p - Vec3{2, 0, 0}) < 4.5 || norm(p - Vec3{14.5, 0, 0}) < 4.5) return {3000, 150};
  if (norm(p) < 11) return {1000, 450};
  if (p[0] < -12 && std::hypot(p[1], p[2]) < 9) return {300, 80};
  return norm(p) > 12.5 && norm(p) < 14 ? std::array{400.0, 300.0} : std::array{20.0, 20.0};
}

TEST(BrainMask, FindsAKnownBrainUnderAnyShading) {
  const auto rim = [](const Vec3& p) { return 1 + 3 * std::min(dot(p, p) / 121, 1.3); };
  const std::vector<std::function<double(const Vec3&)>> shadings{
      rim, [&](const Vec3& p) { return 1 / rim(p); }, [](const Vec3& p) { return std::exp(p[0] / 16); }};
  for (const auto& shading : shadings) {
    const Dwi head = two_volumes([&](const Vec3& p) {
      const auto [unweighted, weighted] = made_up_head(p);
      return std::array{unweighted * shading(p), weighted * shading(p)};
    });
    const Mask mask = brain_mask(head, {.threads = 1});
    EXPECT_EQ(brain_mask(head, {.threads = 3}).inside, mask.inside);
    for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel) {
      const double radius = norm(mask.grid.voxel_to_world * voxel_coordinates(mask.grid, voxel));
      if (radius > 10 && radius < 14) continue;
      ASSERT_EQ(mask.inside[voxel], radius <= 10 ? 1 : 0) << radius;
    }
  }
}

TEST(BrainMask, KeepsAllOfAScanWithoutBackground) {
  for (const double contrast : {0.0, 300.0}) {
    const Mask mask = brain_mask(two_volumes([&](const Vec3& p) {
      return std::array{p[0] > 0 ? 700 + contrast : 700, p[0] > 0 ? 200 + contrast : 200};
    }));
    EXPECT_EQ(count_inside(mask), mask.inside.size());
  }
}

}  // namespace
}  // namespace tracta::mri

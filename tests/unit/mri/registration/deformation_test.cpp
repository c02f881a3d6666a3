#include "mri/registration/deformation.hpp"

#include <algorithm>

#include "mri/registration/displacement.hpp"
#include "mri/registration/pose.hpp"
#include "support/instruction_sets.hpp"

namespace tracta::mri {
namespace {

Affine some_placement(std::mt19937& random, double scale) {
  std::uniform_real_distribution<double> any(-0.5, 0.5);
  return {scaled_matrix(scale, rotation_matrix({any(random), any(random), any(random)})),
          {any(random), any(random), any(random)}};
}

Image waving_field(const Grid& grid, double mm) {
  const FloatImage field(grid, 3);
  for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
    const Vec3 point = grid.voxel_to_world * voxel_coordinates(grid, voxel);
    for (std::size_t axis = 0; axis < 3; ++axis)
      field.volume(axis)[voxel] =
          static_cast<float>(mm * std::sin(point[axis] / 5 + point[(axis + 1) % 3] / 20));
  }
  return field.image;
}

Vec3 vector_in(const Image& field, std::size_t voxel) {
  const std::span<const float> values = float_samples(field);
  return {values[voxel], values[field.grid.voxel_count() + voxel],
          values[2 * field.grid.voxel_count() + voxel]};
}

TEST(CellSums, EqualTheReferenceOnEveryInstructionSet) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 6; ++trial) {
    Cells cells{{Cells::kLeastWidth + random() % 20, 5, 3}};
    const std::size_t count = voxels_in(cells.size), width = cells.size[0];
    for (CellValues& values : cells.corners) values = testing::normal_values(count, random);
    cells.stretches.resize(15);
    cells.stretches[6] = {1, width - 1};
    cells.stretches[7] = {width - 2, width - 1};
    cells.stretches[8] = {1 + random() % 8, 9 + random() % 8};
    CellShifts shifts;
    for (CellValues& values : shifts) values = testing::normal_values(count, random);
    const Level moving{{{20, 9, 2 + random() % 5}}, testing::normal_values(std::size_t{20} * 9 * 6, random)};
    const CellWarp warp{shifts, some_placement(random, 0.6)};
    const CellValues zeros(count);
    CellSums expected{zeros, zeros, zeros, {zeros, zeros, zeros}, zeros};
    sum_cells_reference(cells, warp, moving.source(), 1, expected);
    testing::on_each_instruction_set([&](const Host&) {
      CellSums sums{zeros, zeros, zeros, {zeros, zeros, zeros}, zeros};
      sum_cells_simd(cells, warp, moving.source(), 1, sums);
      for (std::size_t cell = 0; cell < count; ++cell) {
        const auto [first, end] = cells.stretches[cell / width];
        if (cell % width < first || cell % width >= end) continue;
        for (const auto member :
             {&CellSums::moving, &CellSums::squared, &CellSums::with_fixed, &CellSums::seen})
          ASSERT_NEAR((sums.*member)[cell], (expected.*member)[cell], 1e-3);
        for (std::size_t axis = 0; axis < 3; ++axis)
          ASSERT_NEAR(sums.with_slope[axis][cell], expected.with_slope[axis][cell], 1e-3);
      }
    });
  }
}

TEST(Displacements, RowsAgreeWithSinglePointsAlongAndAcrossTheField) {
  std::mt19937 random(2);
  const Grid knots{{9, 6, 5}, some_placement(random, 3)};
  const Mapping mapping{some_placement(random, 1.1), waving_field(knots, 2)};
  const Affine finer{scaled_matrix(0.7, kIdentity), {-2, -1, -1}};
  for (const Grid& grid :
       {Grid{{21, 11, 10}, knots.voxel_to_world * finer}, Grid{{17, 8, 8}, some_placement(random, 2)}}) {
    testing::on_each_host([&](const Host& host) {
      const Image field = displacement_field(mapping, grid, kIdentity, host);
      for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
        const Vec3 point = grid.voxel_to_world * voxel_coordinates(grid, voxel);
        ASSERT_LT(norm(point + vector_in(field, voxel) - mapping(point)), 1e-4);
      }
    });
  }
}

TEST(Displacements, TheInverseUndoesEvenAStrongWarp) {
  std::mt19937 random(3);
  const Grid grid{{20, 8, 6}, some_placement(random, 2)};
  // It squeezes by 0.8, near which a plain iteration hardly converges.
  const Mapping forward{{}, waving_field(grid, 3.2)};
  testing::on_each_host([&](const Host& host) {
    const Image back = inverse_field(forward.displacement, grid, host);
    for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
      const Vec3 point = grid.voxel_to_world * voxel_coordinates(grid, voxel);
      ASSERT_LT(norm(forward(point + vector_in(back, voxel)) - point), 0.03);
    }
  });
}

TEST(Deformation, UnfoldingMendsAFoldAndLeavesTheRestAlone) {
  const Size size{40, 6, 6};
  const CellValues even(voxels_in(size), 1);
  CellShifts shifts{even, even, even};
  const std::size_t knot = (3 * size[1] + 3) * size[0] + 5;
  shifts[0][knot] += 9;
  unfold(shifts, size, testing::reference_host());
  // Knots lie two voxels apart.
  for (std::size_t cell = 1; cell < even.size(); ++cell)
    EXPECT_GT(shifts[0][cell] - shifts[0][cell - 1], -1.8F);
  EXPECT_GT(shifts[0][knot], 1);
  EXPECT_EQ(shifts[0][knot + 30], 1);
}

}  // namespace
}  // namespace tracta::mri

#include "mri/report/fibre_raster.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>

#include "base/math/algebra.hpp"
#include "base/plot/png.hpp"
#include "mri/report/slices.hpp"
#include "mri/volume/samples.hpp"
#include "support/pixels.hpp"

namespace tracta::mri {
namespace {

FibreBatch batch_of(const std::vector<std::vector<Point>>& fibres) {
  FibreBatch batch;
  for (const std::vector<Point>& fibre : fibres) {
    batch.points.insert(batch.points.end(), fibre.begin(), fibre.end());
    batch.end_fibre();
  }
  return batch;
}

plot::Canvas drawn(const std::vector<std::vector<Point>>& fibres, const Camera& camera,
                   double line_width = 3) {
  FibreRaster raster(camera, 40, {line_width, 3});
  raster.draw(batch_of(fibres), std::nullopt);
  plot::Canvas canvas(camera.width, camera.height, plot::kBlack);
  raster.shade_onto(canvas);
  return canvas;
}

TEST(FibreRaster, TheNearerFibreHidesTheFurther) {
  const Camera above{View::axial, {}, 1, 80, 80};
  for (const float height : {-5.0F, 5.0F}) {
    const plot::Canvas canvas =
        drawn({{{-30, 0, height}, {30, 0, height}}, {{0, -30, 0}, {0, 30, 0}}}, above);
    const plot::Colour crossing = canvas.row(39)[39];
    EXPECT_EQ(crossing.red > crossing.green, height > 0);
  }
}

TEST(FibreRaster, AFibreIsBrighterOnTheSideOfTheLamp) {
  const plot::Canvas canvas = drawn({{{0, -15, 0}, {0, 15, 0}}}, {View::axial, {}, 1, 80, 80}, 10);
  EXPECT_GT(canvas.row(40)[37].green, canvas.row(40)[43].green + 40);
}

TEST(FibreRaster, ShowsAFibreSeenEndOnAndALonePoint) {
  const Camera above{View::axial, {}, 1, 80, 80};
  const plot::Canvas canvas = drawn({{{-10, 0, -20}, {-10, 0, 20}}, {{10, 0, 0}}, {}}, above);
  EXPECT_GT(canvas.row(39)[29].blue, 50);
  EXPECT_GT(canvas.row(39)[49].blue, 50);
}

// So many fibres that tiles are surveyed and hidden steps left out, at other moments in each order.
TEST(FibreRaster, TheOrderOfFibresChangesNothing) {
  std::mt19937 random(7);
  std::uniform_real_distribution<float> place(-25, 25), step(-4, 4);
  std::vector<std::vector<Point>> fibres(6000);
  for (std::vector<Point>& fibre : fibres) {
    fibre.push_back({place(random), place(random), place(random)});
    while (fibre.size() < 4) {
      const Point last = fibre.back();
      fibre.push_back({last.x + step(random), last.y + step(random), last.z + step(random)});
    }
  }
  const Camera left{View::sagittal, {}, 1, 70, 70};
  std::ranges::sort(fibres, {}, [](const std::vector<Point>& fibre) { return fibre[0].x; });
  const std::string nearest_first = plot::encode_png(drawn(fibres, left));
  std::ranges::reverse(fibres);
  EXPECT_TRUE(plot::encode_png(drawn(fibres, left)) == nearest_first);
}

TEST(Slices, AVoxelAppearsAtItsWorldPositionOnAnyGrid) {
  EXPECT_TRUE(rc::check([] {
    const auto any_axis = [] {
      return Vec3{1.0 * *rc::gen::inRange(-9, 10), 1.0 * *rc::gen::inRange(-9, 10),
                  1.0 * *rc::gen::inRange(-9, 10)};
    };
    const Vec3 first = normalised(any_axis()), second = normalised(cross(first, any_axis()));
    RC_PRE(norm(second) > 0.5);
    const double handedness = *rc::gen::element(-1.0, 1.0);
    const Grid grid{
        {5, 6, 7},
        {transposed({2 * first, 2.5 * second, 3 * handedness * cross(first, second)}), {1, -2, 3}}};
    const auto voxel = *rc::gen::inRange<std::size_t>(0, grid.voxel_count());
    const FloatImage image(grid, 1);
    image.values[voxel] = 1;
    const Vec3 world = grid.voxel_to_world * voxel_coordinates(grid, voxel);

    const View view = *rc::gen::elementOf(kAllViews);
    const testing::Ink ink(
        draw_slice(automatic_backdrop(image.image), {view, {}, 2, 140, 150}, world[depth_axis(view)]));
    const double right = view == View::sagittal ? -world[1] : world[0];
    const double up = view == View::axial ? world[1] : world[2];
    RC_ASSERT(std::abs(ink.centre.x - (70 + 2 * right)) < 0.1);
    RC_ASSERT(std::abs(ink.centre.y - (75 - 2 * up)) < 0.1);
  }));
}

}  // namespace
}  // namespace tracta::mri

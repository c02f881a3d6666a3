#include "mri/bundles/shapes.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/math/algebra.hpp"
#include "support/instruction_sets.hpp"

namespace tracta::mri {
namespace {

/// A parabola. Several come near each other, and some are so curled that their quarters tell little.
Shape random_shape(std::mt19937& random) {
  std::normal_distribution<double> normal;
  const auto vector = [&](double size) {
    return size * Vec3{normal(random), normal(random), normal(random)};
  };
  const Vec3 centre = vector(6), along = Vec3{0, 10, 0} + vector(4), bend = vector(4);
  Shape shape;
  for (std::size_t node = 0; node < kShapeNodes; ++node) {
    const double place = static_cast<double>(node) / 9.5 - 1;
    shape[node] = to_point(centre + place * along + place * place * bend);
  }
  if (random() % 2 == 0) std::ranges::reverse(shape);
  return shape;
}

TEST(ShapeIndex, MeasuresAShiftInEitherDirection) {
  Shape line, shifted;
  for (std::size_t node = 0; node < kShapeNodes; ++node) {
    line[node] = {0, 5.0F * node, 0};
    shifted[kShapeNodes - 1 - node] = {3, 5.0F * node, 4};
  }
  testing::on_each_host([&](const Host& host) {
    const ShapeIndex index({line}, host.backend);
    const auto match = index.nearest(shifted, 5.01F);
    ASSERT_TRUE(match);
    EXPECT_FLOAT_EQ(match->distance, 5);
    EXPECT_TRUE(match->is_reversed);
    EXPECT_FALSE(index.nearest(shifted, 4.99F));
    EXPECT_FALSE(ShapeIndex({}, host.backend).nearest(line, 100));
  });
}

TEST(ShapeIndex, FindsWhatAFullSearchFinds) {
  std::mt19937 random(1);
  std::size_t matches = 0, misses = 0;
  for (const std::size_t count : {1, 15, 16, 17, 255, 257, 600}) {
    std::vector<Shape> shapes(count), asked(40);
    for (auto* some : {&shapes, &asked}) std::ranges::generate(*some, [&] { return random_shape(random); });
    const ShapeIndex reference(shapes, CpuBackend::reference), index(shapes, CpuBackend::simd);
    std::vector<std::optional<ShapeMatch>> truths;
    for (const Shape& shape : asked)
      ++((truths.emplace_back(reference.nearest(shape, 7))) ? matches : misses);
    testing::on_each_instruction_set([&](const Host&) {
      for (std::size_t i = 0; i < asked.size(); ++i) {
        const auto match = index.nearest(asked[i], 7);
        ASSERT_EQ(match.has_value(), truths[i].has_value());
        if (!match) continue;
        EXPECT_EQ(match->index, truths[i]->index);
        EXPECT_EQ(match->is_reversed, truths[i]->is_reversed);
        EXPECT_NEAR(match->distance, truths[i]->distance, 1e-4);
      }
    });
  }
  EXPECT_GT(matches, 50);
  EXPECT_GT(misses, 50);
}

}  // namespace
}  // namespace tracta::mri

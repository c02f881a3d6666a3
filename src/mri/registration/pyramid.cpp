#include "mri/registration/pyramid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/failure.hpp"
#include "base/math/statistics.hpp"
#include "base/math/symmetric3.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/morphology.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kLeastLevelVoxels = 4;

/// Takes an image's values to those of a Level. A few wild ones are cut off.
struct Brightness {
  float operator()(float value) const {
    constexpr float kMost = 2;
    const float scaled = (value - background) * scale;
    return std::abs(value) < INFINITY ? std::min(std::max(scaled, -kMost), kMost) : 0;
  }

  float background = 0;
  float scale = 0;
};

/// The background is what most of the rows begin and end with.
Brightness brightness_of(const Image& image) {
  constexpr std::size_t kRows = 1000, kValues = 30'000;
  const auto [width, height, depth] = image.grid.size;
  std::vector<float> row(width);
  std::vector<double> ends, some;
  std::size_t step = 1 + height * depth / kRows;
  while (std::gcd(step, height) != 1) ++step;
  const std::size_t along = 1 + width * kRows / kValues;
  for (std::size_t index = 0; index < height * depth; index += step) {
    read_samples(image, index * width, std::span(row));
    for (const float end : {row.front(), row.back()}) ends.push_back(std::isfinite(end) ? end : 0);
    for (std::size_t x = index % along; x < width; x += along) some.push_back(row[x]);
  }
  const double background = median_of(ends);
  std::erase_if(some, [&](double value) { return !std::isfinite(value) || value == background; });
  if (some.empty()) return {};
  for (double& value : some) value = std::abs(value - background);
  return {static_cast<float>(background), static_cast<float>(1 / std::max(quantile_of(some, 0.99), 1e-37))};
}

/// The means of blocks. `read_row` fills a row of `grid`, given its first voxel.
template <class ReadRow>
Level block_means(const Grid& grid, double spacing_mm, const ReadRow& read_row, const Host& host) {
  const Vec3 sides = voxel_size(grid);
  Size block{};
  Level level;
  Affine to_voxels;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t most = std::max<std::size_t>(grid.size[axis] / kLeastLevelVoxels, 1);
    block[axis] =
        static_cast<std::size_t>(std::clamp(spacing_mm / sides[axis] + 0.3, 1.0, static_cast<double>(most)));
    level.grid.size[axis] = grid.size[axis] / block[axis];
    to_voxels.linear[axis][axis] = static_cast<double>(block[axis]);
    to_voxels.offset[axis] = (static_cast<double>(block[axis]) - 1) / 2;
  }
  level.grid.voxel_to_world = grid.voxel_to_world * to_voxels;
  const Size size = level.grid.size;
  level.values.resize(voxels_in(size));
  const float share = 1 / static_cast<float>(voxels_in(block));
  host.for_each(size[2], [&](std::size_t z, unsigned) {
    std::vector<float> row(grid.size[0]), sum(grid.size[0]);
    for (std::size_t y = 0; y < size[1]; ++y) {
      std::ranges::fill(sum, 0.0F);
      for (std::size_t k = z * block[2]; k < (z + 1) * block[2]; ++k) {
        for (std::size_t j = y * block[1]; j < (y + 1) * block[1]; ++j) {
          read_row((k * grid.size[1] + j) * grid.size[0], std::span(row));
#pragma omp simd
          for (std::size_t x = 0; x < row.size(); ++x) sum[x] += row[x];
        }
      }
      float* const means = &level.values[(z * size[1] + y) * size[0]];
      for (std::size_t i = 0; i < block[0]; ++i) {
        for (std::size_t x = 0; x < size[0]; ++x) means[x] += share * sum[x * block[0] + i];
      }
    }
  });
  return level;
}

}  // namespace

double mean_spacing(const Grid& grid) { return std::cbrt(std::abs(determinant(grid.voxel_to_world.linear))); }

Taps taps_of_variance(const Vec3& sigma_voxels) {
  Taps taps = gaussian_taps(sigma_voxels);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto half = static_cast<float>(sigma_voxels[axis] * sigma_voxels[axis] / 2);
    if (half <= 0.25F) taps[axis] = {half, 1 - 2 * half, half};
  }
  return taps;
}

Taps taps_of_variance(const Grid& grid, double sigma_mm) {
  const Vec3 sides = voxel_size(grid);
  return taps_of_variance({sigma_mm / sides[0], sigma_mm / sides[1], sigma_mm / sides[2]});
}

void blur_to(Level& level, double sigma_mm, const Host& host) {
  // A voxel is a box, whose variance is a twelfth of its side's square.
  Vec3 sigma = voxel_size(level.grid);
  for (double& along : sigma) along = std::sqrt(std::max(std::pow(sigma_mm / along, 2) - 1.0 / 12, 0.0));
  if (std::ranges::max(sigma) > 0.15)
    level.values = filtered(level.values, level.grid.size, taps_of_variance(sigma), host);
}

Mask inner_part(const Mask& head, double depth_mm) {
  Mask filled = with_holes_filled(head, head), inner = grown(filled, -depth_mm);
  return 10 * count_inside(inner) > count_inside(filled) ? inner : filled;
}

Pyramid::Pyramid(const Image& image, double spacing_mm, std::string_view name, const Host& host) {
  if (std::ranges::min(image.grid.size) < kLeastLevelVoxels) {
    throw file_error(name, "it is too thin to register",
                     "Give an image of at least 4 voxels along each axis");
  }
  const Brightness brightness = brightness_of(image);
  finest_ = block_means(
      image.grid, spacing_mm,
      [&](std::size_t first, std::span<float> row) {
        read_samples(image, first, row);
        for (float& value : row) value = brightness(value);
      },
      host);

  constexpr double kCoarseVoxels = 60'000;
  constexpr float kFaintest = 0.12F;
  const double coarse_mm =
      mean_spacing(image.grid) * std::cbrt(static_cast<double>(image.grid.voxel_count()) / kCoarseVoxels);
  const Level coarse = level(coarse_mm, host);
  head_ = {coarse.grid, std::vector<std::uint8_t>(coarse.values.size())};
  std::ranges::transform(coarse.values, head_.inside.begin(),
                         [](float value) { return std::abs(value) > kFaintest ? 1 : 0; });
  if (std::ranges::count(head_.inside, 1) == 0)
    throw file_error(name, "it is blank, so there is nothing to register", "Give an image of a head");
  head_ = main_components(std::move(head_), 0.05);
  measure_head();
}

void Pyramid::measure_head() {
  std::vector<Vec3> points;
  std::vector<double> heights;
  for (std::size_t voxel = 0; voxel < head_.inside.size(); ++voxel) {
    if (head_.inside[voxel] == 0) continue;
    points.push_back(head_.grid.voxel_to_world * voxel_coordinates(head_.grid, voxel));
    heights.push_back(points.back()[2]);
    centre_ = centre_ + points.back();
  }
  const auto count = static_cast<double>(points.size());
  centre_ = (1 / count) * centre_;
  top_ = quantile_of(std::move(heights), 0.99);
  const double side = mean_spacing(head_.grid), own = side * side / 12;
  Tensor moments{own, own, own};
  for (const Vec3& point : points) {
    const auto [x, y, z] = point - centre_;
    const Tensor products{x * x, y * y, z * z, x * y, x * z, y * z};
    for (std::size_t part = 0; part < moments.size(); ++part) moments[part] += products[part] / count;
  }
  radius_ = std::sqrt(moments[0] + moments[1] + moments[2]);
  length_ = std::sqrt(eigen_system(moments).values[0]);
  volume_ = count * side * side * side;
}

Level Pyramid::level(double spacing_mm, const Host& host) const {
  const auto read_row = [&](std::size_t first, std::span<float> row) {
    std::copy_n(&finest_.values[first], row.size(), row.begin());
  };
  return block_means(finest_.grid, spacing_mm, read_row, host);
}

}  // namespace tracta::mri

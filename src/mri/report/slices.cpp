#include "mri/report/slices.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// Calls `visit(voxel, value)` for all of one volume.
template <class Visit>
void for_each_value(const Image& image, std::size_t volume, Visit visit) {
  const std::size_t voxels = image.grid.voxel_count();
  std::vector<float> run;
  for (std::size_t first = 0; first < voxels; first += run.size()) {
    run.resize(std::min<std::size_t>(voxels - first, 1 << 14));
    read_samples(image, volume * voxels + first, run);
    for (std::size_t at = 0; at < run.size(); ++at) visit(first + at, run[at]);
  }
}

/// NaN is black.
std::uint8_t level_of(float share) {
  return share > 0 ? static_cast<std::uint8_t>(std::lrint(std::min(share, 1.0F) * 255)) : 0;
}

/// Beyond the grid all is black.
plot::Colour interpolated(const Backdrop& backdrop, const Vec3& voxel) {
  const auto& size = backdrop.grid.size;
  std::array<std::array<std::size_t, 2>, 3> offset;
  std::array<std::array<float, 2>, 3> weight;
  std::size_t stride = 1;
  for (std::size_t axis = 0; axis < 3; stride *= size[axis++]) {
    const double shifted = voxel[axis] + 1;
    if (!(shifted > 0 && shifted < static_cast<int>(size[axis]) + 1)) return plot::kBlack;
    const int upper = static_cast<int>(shifted), last = static_cast<int>(size[axis]) - 1;
    const auto fraction = static_cast<float>(shifted - upper);
    offset[axis] = {stride * std::max(upper - 1, 0), stride * std::min(upper, last)};
    weight[axis] = {upper > 0 ? 1 - fraction : 0, upper <= last ? fraction : 0};
  }
  float red = 0.5F, green = 0.5F, blue = 0.5F;
#pragma GCC unroll 8
  for (std::size_t corner = 0; corner < 8; ++corner) {
    const std::size_t i = corner & 1, j = (corner >> 1) & 1, k = corner >> 2;
    const plot::Colour colour = backdrop.voxels[offset[0][i] + offset[1][j] + offset[2][k]];
    const float share = weight[0][i] * (weight[1][j] * weight[2][k]);
    red += share * colour.red;
    green += share * colour.green;
    blue += share * colour.blue;
  }
  return {static_cast<std::uint8_t>(red), static_cast<std::uint8_t>(green), static_cast<std::uint8_t>(blue)};
}

}  // namespace

Window automatic_window(const Image& image, std::size_t first_volume, std::size_t volumes) {
  constexpr std::size_t kMostValues = 1 << 16;
  // Every `stride`th value is kept, and the stride doubles whenever there are too many.
  std::vector<float> values;
  std::size_t seen = 0, stride = 1;
  for (std::size_t volume = first_volume; volume < first_volume + volumes; ++volume) {
    for_each_value(image, volume, [&](std::size_t /*voxel*/, float value) {
      if (value == 0 || !std::isfinite(value) || (seen++ & (stride - 1)) != 0) return;
      values.push_back(value);
      if (values.size() < kMostValues) return;
      for (std::size_t at = 0; at < kMostValues / 2; ++at) values[at] = values[2 * at];
      values.resize(kMostValues / 2);
      stride *= 2;
    });
  }
  if (values.empty()) return {};
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
    return values[rank];
  };
  const std::size_t tail = values.size() / 200;
  return {std::min(ranked(tail), 0.0F), std::max(ranked(values.size() - 1 - tail), 0.0F)};
}

Backdrop grey_backdrop(const Image& image, std::size_t volume, Window window) {
  Backdrop backdrop{image.grid, std::vector<plot::Colour>(image.grid.voxel_count())};
  const float scale = 1 / (window.white - window.black);
  for_each_value(image, volume, [&](std::size_t voxel, float value) {
    const std::uint8_t level = level_of((value - window.black) * scale);
    backdrop.voxels[voxel] = {level, level, level};
  });
  return backdrop;
}

Backdrop colour_backdrop(const Image& image, float full_scale) {
  Backdrop backdrop{image.grid, std::vector<plot::Colour>(image.grid.voxel_count())};
  std::size_t volume = 0;
  for (const auto channel : {&plot::Colour::red, &plot::Colour::green, &plot::Colour::blue}) {
    for_each_value(image, volume++, [&](std::size_t voxel, float value) {
      backdrop.voxels[voxel].*channel = level_of(std::abs(value) / full_scale);
    });
  }
  return backdrop;
}

Backdrop automatic_backdrop(const Image& image) {
  if (image.volumes != 3) return grey_backdrop(image, 0, automatic_window(image, 0));
  const Window window = automatic_window(image, 0, 3);
  return colour_backdrop(image, std::max(window.white, -window.black));
}

Box visible_bounds(const Backdrop& backdrop) {
  const auto is_visible = [](plot::Colour colour) {
    return std::max({colour.red, colour.green, colour.blue}) > 24;
  };
  const Grid& grid = backdrop.grid;
  Box box = empty_box();
  for (std::size_t start = 0; start < backdrop.voxels.size(); start += grid.size[0]) {
    std::size_t first = start, last = start + grid.size[0] - 1;
    while (first <= last && !is_visible(backdrop.voxels[first])) ++first;
    if (first > last) continue;
    while (!is_visible(backdrop.voxels[last])) --last;
    for (const std::size_t end : {first, last})
      include(box, grid.voxel_to_world * voxel_coordinates(grid, end));
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    box.low[axis] -= voxel_reach(grid, axis);
    box.high[axis] += voxel_reach(grid, axis);
  }
  return box;
}

plot::Canvas draw_slice(const Backdrop& backdrop, const Camera& camera, double position) {
  const Affine world_to_voxel = inverse(backdrop.grid.voxel_to_world);
  const Mat3 axes = view_axes(camera.view);
  const Vec3 right = world_to_voxel.linear * ((1 / camera.pixels_per_mm) * axes[0]);
  const Vec3 down = world_to_voxel.linear * ((-1 / camera.pixels_per_mm) * axes[1]);
  Vec3 middle = camera.centre;
  middle[depth_axis(camera.view)] = position;
  const Vec3 first_pixel =
      world_to_voxel * middle - (camera.width - 1) / 2.0 * right - (camera.height - 1) / 2.0 * down;

  plot::Canvas canvas(camera.width, camera.height, plot::kBlack);
  for (int y = 0; y < camera.height; ++y) {
    Vec3 voxel = first_pixel + y * down;
    for (plot::Colour& pixel : canvas.row(y)) {
      pixel = interpolated(backdrop, voxel);
      voxel = voxel + right;
    }
  }
  return canvas;
}

void draw_outline(plot::Canvas& canvas, const plot::Canvas& shape, double line_width, plot::Colour colour) {
  for (int y = 1; y + 1 < shape.height(); ++y) {
    const std::span<const plot::Colour> above = shape.row(y - 1), here = shape.row(y),
                                        below = shape.row(y + 1);
    for (int x = 1; x + 1 < shape.width(); ++x) {
      const int across = here[x + 1].red - here[x - 1].red, down = below[x].red - above[x].red;
      if (across == 0 && down == 0) continue;
      const double pixels_to_edge =
          std::abs(here[x].red - 127.5) / (std::sqrt(across * across + down * down) / 2);
      canvas.blend(x, y, colour, line_width / 2 + 0.5 - pixels_to_edge);
    }
  }
}

}  // namespace tracta::mri

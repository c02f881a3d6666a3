#include "mri/volume_io/axis_order.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "base/core/memory.hpp"
#include "base/core/text.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

std::optional<SignedAxis> parse_axis(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  const std::string_view letter = trimmed(word, "+-");
  const std::size_t index = std::string_view("ijkxyz").find(letter);
  if (letter.size() != 1 || word.size() > 2 || index == std::string_view::npos) return std::nullopt;
  return SignedAxis{index % 3, word.find('-') == std::string::npos ? 1 : -1};
}

std::string axis_name(SignedAxis direction) {
  return std::string(1, std::string_view("ijk").at(direction.axis)) + (direction.sign < 0 ? "-" : "");
}

Grid reordered(const Grid& grid, const AxisOrder& order) {
  Grid result{.voxel_to_world = grid.voxel_to_world};
  Affine& affine = result.voxel_to_world;
  for (std::size_t from = 0; from < 3; ++from) {
    const auto [to, sign] = order[from];
    const Vec3 step = column(grid.voxel_to_world.linear, from);
    result.size[to] = grid.size[from];
    // Adding zero turns -0 into 0.
    for (std::size_t row = 0; row < 3; ++row) affine.linear[row][to] = sign * step[row] + 0.0;
    if (sign < 0) affine.offset = affine.offset + static_cast<double>(grid.size[from] - 1) * step;
  }
  return result;
}

Image reordered(const Image& image, const AxisOrder& order) {
  Image result = image;
  result.grid = reordered(image.grid, order);
  const auto [nx, ny, nz] = result.grid.size;
  // In the old samples: the new first voxel, and the step along each new axis.
  std::ptrdiff_t first = 0;
  std::array<std::ptrdiff_t, 3> steps{};
  std::ptrdiff_t stride = 1;
  for (std::size_t from = 0; from < 3; ++from) {
    const auto size = static_cast<std::ptrdiff_t>(image.grid.size[from]);
    steps[order[from].axis] = order[from].sign * stride;
    if (order[from].sign < 0) first += (size - 1) * stride;
    stride *= size;
  }
  if (first == 0 && result.grid.size == image.grid.size && std::ranges::is_sorted(steps)) return result;
  result.samples = visit_sample_type(image.type, [&]<class Sample>(Sample) -> std::shared_ptr<const void> {
    const auto samples = allocate_zeroed<Sample>(sample_count(image));
    Sample* out = samples.get();
    for (std::size_t row = 0; row < ny * nz * image.volumes; ++row) {
      const Sample* const in =
          static_cast<const Sample*>(image.samples.get()) + row / (ny * nz) * (nx * ny * nz);
      std::ptrdiff_t at = first + static_cast<std::ptrdiff_t>(row % ny) * steps[1] +
                          static_cast<std::ptrdiff_t>(row / ny % nz) * steps[2];
      for (std::size_t x = 0; x < nx; ++x, at += steps[0]) *out++ = in[at];
    }
    return samples;
  });
  return result;
}

AxisOrder order_towards(const Grid& grid, const Mat3& axes) {
  // Indexed [new axis][old axis].
  const Mat3 cosines = transposed(with_unit_columns(axes)) * with_unit_columns(grid.voxel_to_world.linear);
  std::array<std::size_t, 3> tried{0, 1, 2};
  AxisOrder best{{{0, 1}, {1, 1}, {2, 1}}};
  double best_fit = 0;
  do {
    AxisOrder order;
    double fit = 0;
    for (std::size_t from = 0; from < 3; ++from) {
      const double cosine = cosines[tried[from]][from];
      order[from] = {tried[from], cosine < 0 ? -1 : 1};
      fit += std::abs(cosine);
    }
    if (fit > best_fit) {
      best_fit = fit;
      best = order;
    }
  } while (std::ranges::next_permutation(tried).found);
  return best;
}

}  // namespace tracta::mri

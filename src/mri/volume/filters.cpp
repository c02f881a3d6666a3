#include "mri/volume/filters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/math/algebra.hpp"
#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

/// Makes one slice at a time. With a border round the slice, each axis is one sum of long rows.
class SliceFilter {
 public:
  SliceFilter(std::span<const float> from, const Size& size, const Taps& taps, CpuBackend backend)
      : from_(from),
        size_(size),
        taps_(taps),
        backend_(backend),
        width_(size[0] + taps[0].size() - 1),
        bordered_(width_ * (size[1] + taps[1].size() - 1)),
        columns_(width_ * size[1] + taps[0].size()) {
    for (std::size_t x = 0; x < width_; ++x) source_columns_.push_back(source(0, x));
  }

  void make(std::size_t z, std::span<float> slice) {
    const std::size_t reach = taps_[0].size() / 2;
    along(2, slice, [&](std::size_t tap) { return &from_[source(2, z + tap) * slice.size()]; });
    for (std::size_t y = 0; y < bordered_.size() / width_; ++y) {
      const float* const row = &slice[source(1, y) * size_[0]];
      float* const wide = &bordered_[y * width_];
      std::copy_n(row, size_[0], wide + reach);
      for (std::size_t x = 0; x < reach; ++x) {
        wide[x] = row[source_columns_[x]];
        wide[width_ - 1 - x] = row[source_columns_[width_ - 1 - x]];
      }
    }
    const std::size_t count = width_ * size_[1];
    along(1, std::span(columns_).first(count), [&](std::size_t tap) { return &bordered_[tap * width_]; });
    along(0, std::span(bordered_).first(count), [&](std::size_t tap) { return &columns_[tap]; });
    for (std::size_t y = 0; y < size_[1]; ++y)
      std::copy_n(&bordered_[y * width_], size_[0], &slice[y * size_[0]]);
  }

 private:
  /// `place` counts from the border's outer edge.
  std::size_t source(std::size_t axis, std::size_t place) const {
    return mirrored(static_cast<std::ptrdiff_t>(place) - std::ssize(taps_[axis]) / 2, size_[axis]);
  }

  template <class RowOfTap>
  void along(std::size_t axis, std::span<float> sum, RowOfTap row_of) {
    rows_.clear();
    for (std::size_t tap = 0; tap < taps_[axis].size(); ++tap) rows_.push_back(row_of(tap));
    combine_rows(rows_, taps_[axis], sum, backend_);
  }

  std::span<const float> from_;
  Size size_;
  const Taps& taps_;
  CpuBackend backend_;
  std::size_t width_;
  std::vector<float> bordered_;
  std::vector<float> columns_;
  std::vector<std::size_t> source_columns_;
  std::vector<const float*> rows_;
};

}  // namespace

Taps gaussian_taps(const Vec3& sigma_voxels) {
  Taps taps;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double sigma = std::clamp(sigma_voxels[axis], 0.01, 100.0);
    const auto reach = static_cast<int>(std::lround(2.75 * sigma));
    for (int offset = -reach; offset <= reach; ++offset)
      taps[axis].push_back(static_cast<float>(std::exp(-0.5 * offset * offset / (sigma * sigma))));
    const float total = std::accumulate(taps[axis].begin(), taps[axis].end(), 0.0F);
    for (float& tap : taps[axis]) tap /= total;
  }
  return taps;
}

Taps gaussian_taps(const Grid& grid, double sigma_mm) {
  const Vec3 sides = voxel_size(grid);
  return gaussian_taps({sigma_mm / sides[0], sigma_mm / sides[1], sigma_mm / sides[2]});
}

void filter_volume(std::span<const float> from, std::span<float> to, const Size& size, const Taps& taps,
                   const Host& host) {
  const std::size_t area = size[0] * size[1];
  const std::size_t parts = std::min<std::size_t>(host.threads, size[2]);
  host.for_each(parts, [&](std::size_t part, unsigned) {
    SliceFilter filter(from, size, taps, host.backend);
    for (std::size_t z = part * size[2] / parts; z < (part + 1) * size[2] / parts; ++z)
      filter.make(z, to.subspan(z * area, area));
  });
}

std::vector<float> filtered(std::span<const float> from, const Size& size, const Taps& taps,
                            const Host& host) {
  std::vector<float> result(from.size());
  filter_volume(from, result, size, taps, host);
  return result;
}

}  // namespace tracta::mri

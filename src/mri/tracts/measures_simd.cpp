#include "mri/tracts/measures_simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/tracts/measures_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "mri/volume/samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using FloatVector = hn::Vec<Floats>;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());

struct Coordinates {
  FloatVector x, y, z;
};

HWY_INLINE Coordinates load_points(const Point* first) {
  Coordinates loaded;
  hn::LoadInterleaved3(Floats(), reinterpret_cast<const float*>(first), loaded.x, loaded.y, loaded.z);
  return loaded;
}

HWY_INLINE FloatVector step_lengths(const Point* first) {
  const Coordinates from = load_points(first);
  const Coordinates to = load_points(first + 1);
  const auto x = to.x - from.x;
  const auto y = to.y - from.y;
  const auto z = to.z - from.z;
  return hn::Sqrt(hn::MulAdd(x, x, hn::MulAdd(y, y, z * z)));
}

double sum_step_lengths(std::span<const Point> fibre) {
  const Floats d;
  if (fibre.size() <= kLanes) return tracta::mri::fibre_length(fibre, CpuBackend::reference);
  const std::size_t steps = fibre.size() - 1;
  // The last vector ends with the fibre, and only its lanes that no other covers are kept.
  auto sums =
      hn::IfThenZeroElse(hn::FirstN(d, kLanes - steps % kLanes), step_lengths(&fibre[steps - kLanes]));
  double length = 0;
  for (std::size_t done = 0; done + kLanes <= steps;) {
    // Sums of floats stay accurate only while they are short.
    const std::size_t end = std::min(steps, done + 32 * kLanes);
    for (; done + kLanes <= end; done += kLanes) sums += step_lengths(&fibre[done]);
    length += hn::GetLane(hn::SumOfLanes(d, sums));
    sums = hn::Zero(d);
  }
  return length;
}

Moments sum_finite_values(std::span<const float> values) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> floats;
  const std::size_t lanes = hn::Lanes(d);
  // Distances from one of the values keep the squares small.
  const auto first = std::ranges::find_if(values, [](float value) { return std::isfinite(value); });
  if (first == values.end()) return {};
  auto counts = hn::Zero(d);
  auto sums = hn::Zero(d);
  auto squares = hn::Zero(d);
  const std::size_t whole = values.size() / lanes * lanes;
  for (std::size_t i = 0; i < whole; i += lanes) {
    const auto value = hn::PromoteTo(d, hn::LoadU(floats, &values[i]));
    const auto finite = hn::IsFinite(value);
    const auto distance = hn::IfThenElseZero(finite, value - hn::Set(d, *first));
    counts += hn::IfThenElseZero(finite, hn::Set(d, 1));
    sums += distance;
    squares = hn::MulAdd(distance, distance, squares);
  }
  Moments moments = tracta::mri::finite_moments(values.subspan(whole), CpuBackend::reference);
  const double count = hn::GetLane(hn::SumOfLanes(d, counts));
  if (count == 0) return moments;
  const double sum = hn::GetLane(hn::SumOfLanes(d, sums));
  moments.add({static_cast<std::uint64_t>(count), *first + sum / count,
               std::max(hn::GetLane(hn::SumOfLanes(d, squares)) - sum * sum / count, 0.0)});
  return moments;
}

/// One voxel axis of a map.
struct MapAxis {
  std::array<float, 4> from_world;
  float last;
  /// The highest voxel that has a neighbour above it, and how many samples away that is.
  float last_low;
  std::int32_t stride;
};

constexpr std::size_t kCells = 64;

/// For each of some points, the eight voxels around it.
struct Cells {
  /// Of the lowest corner.
  std::array<std::int32_t, kCells> index;
  /// How far the point lies across its cell on each axis. NaN outside the map.
  std::array<std::array<float, kCells>, 3> fraction;
  /// For each of the four edges along the first axis, the values at its two ends.
  std::array<std::array<float, 2 * kCells>, 4> edges;
};

HWY_INLINE void locate_cells(const std::array<MapAxis, 3>& axes, const Point* points, Cells& cells) {
  const Floats d;
  const hn::RebindToSigned<Floats> integers;
  for (std::size_t i = 0; i < kCells; i += kLanes) {
    const Coordinates world = load_points(points + i);
    auto index = hn::Zero(integers);
    for (std::size_t along = 0; along < 3; ++along) {
      const MapAxis& axis = axes[along];
      const auto& [x, y, z, offset] = axis.from_world;
      const auto voxel = hn::MulAdd(
          hn::Set(d, x), world.x,
          hn::MulAdd(hn::Set(d, y), world.y, hn::MulAdd(hn::Set(d, z), world.z, hn::Set(d, offset))));
      const auto within = hn::And(voxel >= hn::Set(d, -0.5F), voxel < hn::Set(d, axis.last + 0.5F));
      const auto position = hn::Clamp(hn::IfThenElseZero(within, voxel), hn::Zero(d), hn::Set(d, axis.last));
      const auto low = hn::Min(hn::Floor(position), hn::Set(d, axis.last_low));
      index += hn::NearestInt(low) * hn::Set(integers, axis.stride);
      hn::StoreU(hn::IfThenElse(within, position - low, hn::NaN(d)), d, &cells.fraction[along][i]);
    }
    hn::StoreU(index, integers, &cells.index[i]);
  }
}

/// Plain loads of two neighbours at a time are several times faster than gathers.
HWY_INLINE void fetch_corners(const std::array<MapAxis, 3>& axes, const float* samples, Cells& cells) {
  const std::int32_t row = axes[1].stride;
  const std::int32_t slice = axes[2].stride;
  for (std::size_t i = 0; i < kCells; ++i) {
    const float* const corner = samples + cells.index[i];
    hwy::CopyBytes<2 * sizeof(float)>(corner, &cells.edges[0][2 * i]);
    hwy::CopyBytes<2 * sizeof(float)>(corner + row, &cells.edges[1][2 * i]);
    hwy::CopyBytes<2 * sizeof(float)>(corner + slice, &cells.edges[2][2 * i]);
    hwy::CopyBytes<2 * sizeof(float)>(corner + slice + row, &cells.edges[3][2 * i]);
  }
}

HWY_INLINE void mix_corners(const Cells& cells, float* values) {
  const Floats d;
  for (std::size_t i = 0; i < kCells; i += kLanes) {
    const auto mix = [&](FloatVector low, FloatVector high, std::size_t axis) HWY_ATTR {
      return hn::MulAdd(high - low, hn::LoadU(d, &cells.fraction[axis][i]), low);
    };
    const auto on_edge = [&](std::size_t edge) HWY_ATTR {
      FloatVector low;
      FloatVector high;
      hn::LoadInterleaved2(d, &cells.edges[edge][2 * i], low, high);
      return mix(low, high, 0);
    };
    hn::StoreU(mix(mix(on_edge(0), on_edge(1), 1), mix(on_edge(2), on_edge(3), 1), 2), d, values + i);
  }
}

void interpolate_map(const Image& image, const Affine& world_to_voxel, std::span<const Point> points,
                     float* values) {
  const float* const samples = float_samples(image).data();
  std::array<MapAxis, 3> axes{};
  for (std::size_t axis = 0, stride = 1; axis < 3; stride *= image.grid.size[axis++]) {
    const Vec3& row = world_to_voxel.linear[axis];
    const auto last = static_cast<float>(image.grid.size[axis] - 1);
    axes[axis] = {{static_cast<float>(row[0]), static_cast<float>(row[1]), static_cast<float>(row[2]),
                   static_cast<float>(world_to_voxel.offset[axis])},
                  last,
                  std::max(last - 1, 0.0F),
                  last > 0 ? static_cast<std::int32_t>(stride) : 0};
  }

  Cells cells;
  std::array<Point, kCells> padded;
  std::array<float, kCells> results;
  for (std::size_t done = 0; done < points.size(); done += kCells) {
    const std::size_t count = std::min(kCells, points.size() - done);
    const Point* first = &points[done];
    if (count < kCells) {
      std::fill(std::copy_n(first, count, padded.begin()), padded.end(), *first);
      first = padded.data();
    }
    locate_cells(axes, first, cells);
    fetch_corners(axes, samples, cells);
    mix_corners(cells, count < kCells ? results.data() : values + done);
    if (count < kCells) std::copy_n(results.begin(), count, values + done);
  }
}

}  // namespace tracta::mri::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri::simd {

HWY_EXPORT(sum_step_lengths);
HWY_EXPORT(sum_finite_values);
HWY_EXPORT(interpolate_map);

double fibre_length(std::span<const Point> fibre) { return HWY_DYNAMIC_DISPATCH(sum_step_lengths)(fibre); }

Moments finite_moments(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(sum_finite_values)(values);
}

void sample_map(const Image& image, const Affine& world_to_voxel, std::span<const Point> points,
                float* values) {
  HWY_DYNAMIC_DISPATCH(interpolate_map)(image, world_to_voxel, points, values);
}

}  // namespace tracta::mri::simd
#endif

#include "tracts/measures_simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tracts/measures_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "core/samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace tracta::simd::HWY_NAMESPACE {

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
  if (fibre.size() <= kLanes) return tracta::fibre_length(fibre, HostForm::reference);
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
  Moments moments = tracta::finite_moments(values.subspan(whole), HostForm::reference);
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

void interpolate_map(const Image& image, const Affine& world_to_voxel, std::span<const Point> points,
                     float* values) {
  const Floats d;
  const hn::RebindToSigned<Floats> integers;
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

  const auto interpolate = [&](const Point* first, float* results) HWY_ATTR {
    const Coordinates world = load_points(first);
    auto inside = hn::FirstN(d, kLanes);
    auto index = hn::Zero(integers);
    const auto fraction_along = [&](const MapAxis& axis) HWY_ATTR {
      const auto& [x, y, z, offset] = axis.from_world;
      const auto voxel = hn::MulAdd(
          hn::Set(d, x), world.x,
          hn::MulAdd(hn::Set(d, y), world.y, hn::MulAdd(hn::Set(d, z), world.z, hn::Set(d, offset))));
      const auto within = hn::And(voxel >= hn::Set(d, -0.5F), voxel < hn::Set(d, axis.last + 0.5F));
      inside = hn::And(inside, within);
      const auto position = hn::Clamp(hn::IfThenElseZero(within, voxel), hn::Zero(d), hn::Set(d, axis.last));
      const auto low = hn::Min(hn::Floor(position), hn::Set(d, axis.last_low));
      index += hn::NearestInt(low) * hn::Set(integers, axis.stride);
      return position - low;
    };
    const auto fx = fraction_along(axes[0]);
    const auto fy = fraction_along(axes[1]);
    const auto fz = fraction_along(axes[2]);
    const auto mix = [](FloatVector a, FloatVector b, FloatVector share)
                         HWY_ATTR { return hn::MulAdd(b - a, share, a); };
    const auto in_row = [&](const float* row) HWY_ATTR {
      return mix(hn::GatherIndex(d, row, index), hn::GatherIndex(d, row + axes[0].stride, index), fx);
    };
    const auto in_slice = [&](const float* slice)
                              HWY_ATTR { return mix(in_row(slice), in_row(slice + axes[1].stride), fy); };
    hn::StoreU(
        hn::IfThenElse(inside, mix(in_slice(samples), in_slice(samples + axes[2].stride), fz), hn::NaN(d)), d,
        results);
  };

  for (std::size_t done = 0; done < points.size(); done += kLanes) {
    const std::size_t left = points.size() - done;
    std::array<Point, kLanes> padded;
    std::array<float, kLanes> results;
    if (left < kLanes) {
      for (std::size_t i = 0; i < kLanes; ++i) padded[i] = points[done + std::min(i, left - 1)];
    }
    interpolate(left < kLanes ? padded.data() : &points[done],
                left < kLanes ? results.data() : values + done);
    if (left < kLanes) std::copy_n(results.begin(), left, values + done);
  }
}

}  // namespace tracta::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::simd {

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

}  // namespace tracta::simd
#endif

#include "mri/registration/displacement.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

/// The first `count` voxels of a row, times `affine`.
void place_row(const Affine& affine, std::size_t count, std::size_t y, std::size_t z, SamplePoints& places) {
  const auto padded = static_cast<int>((count + SamplePoints::kMultiple - 1) / SamplePoints::kMultiple *
                                       SamplePoints::kMultiple);
  const Vec3 start = affine * Vec3{0, static_cast<double>(y), static_cast<double>(z)};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto first = static_cast<float>(start[axis]), step = static_cast<float>(affine.linear[axis][0]);
    std::vector<float>& along = places.coordinates[axis];
    along.resize(padded);
#pragma omp simd
    for (int x = 0; x < padded; ++x) along[x] = first + step * static_cast<float>(x);
  }
}

void shift_places(const Mat3& matrix, const std::array<Sampled, 3>& shifts, SamplePoints& places) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Point row = to_point(matrix[axis]);
    std::vector<float>& along = places.coordinates[axis];
#pragma omp simd
    for (std::size_t at = 0; at < along.size(); ++at)
      along[at] += row.x * shifts[0].values[at] + row.y * shifts[1].values[at] + row.z * shifts[2].values[at];
  }
}

void read_field(const Image& field, const SamplePoints& places, CpuBackend backend,
                std::array<Sampled, 3>& shifts) {
  const std::size_t count = field.grid.voxel_count();
  const std::span<const float> values = float_samples(field);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sample_at(places, {values.subspan(axis * count, count), field.grid.size, {.end = field.grid.size}}, {},
              Gradients::without, backend, shifts[axis]);
  }
}

/// The shift from `point` to the place that `mapping` takes to it, by Newton's method with halved steps.
Vec3 shift_back(const Mapping& mapping, const Vec3& point, const Vec3& guess, double tolerance) {
  Vec3 place = point + guess, miss = mapping(place) - point;
  double share = 1;
  for (int trial = 0; trial < 60 && norm(miss) > tolerance; ++trial) {
    const Vec3 tried = place - share * (inverse(mapping.jacobian(place)) * miss),
               missed = mapping(tried) - point;
    if (norm(missed) < norm(miss)) {
      place = tried;
      miss = missed;
      share = 1;
    } else {
      share /= 2;
    }
  }
  return place - point;
}

}  // namespace

RowPlaces::RowPlaces(const Mapping& mapping, const Grid& grid, const Affine& after, CpuBackend backend)
    : field_(mapping.displacement),
      width_(grid.size[0]),
      to_field_(inverse(field_.grid.voxel_to_world) * grid.voxel_to_world),
      to_places_(after * mapping.affine * grid.voxel_to_world),
      after_(after.linear),
      backend_(backend) {}

/// Where the row runs along one of the field's, four of those are mixed once for all its voxels.
void RowPlaces::read_along_row(std::size_t y, std::size_t z) {
  const Size &size = field_.grid.size, stride = strides_of(size);
  const Vec3 start = to_field_ * Vec3{0, static_cast<double>(y), static_cast<double>(z)};
  std::array<std::size_t, 4> firsts{};
  std::array<float, 4> weights{1, 1, 1, 1};
  for (std::size_t axis = 1; axis < 3; ++axis) {
    const double place = std::clamp(start[axis], 0.0, static_cast<double>(size[axis] - 1)),
                 t = place - std::floor(place);
    for (std::size_t row = 0; row < 4; ++row) {
      const bool is_upper = (row & axis) != 0;
      firsts[row] += static_cast<std::size_t>(is_upper ? std::ceil(place) : place) * stride[axis];
      weights[row] *= static_cast<float>(is_upper ? t : 1 - t);
    }
  }
  const std::size_t width = size[0] + 1, count = places_.size();
  line_.resize(3 * width);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const float* const volume = &float_samples(field_)[axis * voxels_in(size)];
    combine_rows(std::array{volume + firsts[0], volume + firsts[1], volume + firsts[2], volume + firsts[3]},
                 weights, std::span(line_).subspan(axis * width, size[0]), backend_);
    shifts_[axis].values.resize(count);
  }
  const auto last = static_cast<float>(size[0] - 1);
  for (std::size_t x = 0; x < count; ++x) {
    const float place = std::min(std::max(0.0F, places_.coordinates[0][x]), last);
    const auto below = static_cast<int>(place);
    const float t = place - static_cast<float>(below);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const float* const knots = &line_[axis * width + below];
      shifts_[axis].values[x] = knots[0] + t * (knots[1] - knots[0]);
    }
  }
}

const SamplePoints& RowPlaces::operator()(std::size_t y, std::size_t z) {
  if (field_.samples) {
    place_row(to_field_, width_, y, z, places_);
    if (std::abs(to_field_.linear[1][0]) + std::abs(to_field_.linear[2][0]) < 1e-9) {
      read_along_row(y, z);
    } else {
      read_field(field_, places_, backend_, shifts_);
    }
  }
  place_row(to_places_, width_, y, z, places_);
  if (field_.samples) shift_places(after_, shifts_, places_);
  return places_;
}

FloatImage times_matrix(const Mat3& matrix, const Image& vectors) {
  const Image floats = as_float32(vectors);
  const FloatImage result(vectors.grid, 3);
  const float* const from = float_samples(floats).data();
  const std::size_t count = vectors.grid.voxel_count();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Point row = to_point(matrix[axis]);
    float* const to = result.volume(axis).data();
#pragma omp simd
    for (std::size_t at = 0; at < count; ++at)
      to[at] = row.x * from[at] + row.y * from[count + at] + row.z * from[2 * count + at];
  }
  return result;
}

Image displacement_field(const Mapping& mapping, const Grid& grid, const Mat3& axes, const Host& host) {
  Mapping less_identity = mapping;
  for (std::size_t axis = 0; axis < 3; ++axis) less_identity.affine.linear[axis][axis] -= 1;
  const FloatImage field(grid, 3);
  host.for_each(grid.size[2], [&](std::size_t z, unsigned) {
    RowPlaces places(less_identity, grid, {axes}, host.backend);
    for (std::size_t y = 0; y < grid.size[1]; ++y) {
      const SamplePoints& row = places(y, z);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        std::copy_n(row.coordinates[axis].begin(), grid.size[0],
                    &field.volume(axis)[(z * grid.size[1] + y) * grid.size[0]]);
      }
    }
  });
  return field.image;
}

Mapping mapping_of_field(const FloatImage& field, const Host& host) {
  const Grid& grid = field.image.grid;
  // About the grid's centre the voxel coordinates are orthogonal, so each has its own least-squares slope.
  const Vec3 centre = 0.5 * voxel_coordinates(grid, grid.voxel_count() - 1);
  const auto each_voxel = [&](std::span<float> volume, const auto& visit) {
    float* value = volume.data();
    for (std::size_t row = 0; row < grid.size[1] * grid.size[2]; ++row) {
      Vec3 offset = voxel_coordinates(grid, row * grid.size[0]) - centre;
      for (std::size_t x = 0; x < grid.size[0]; ++x, ++offset[0]) visit(offset, *value++);
    }
  };
  Affine fitted{Mat3{}};
  host.for_each(3, [&](std::size_t axis, unsigned) {
    double mean = 0;
    Vec3 slopes{};
    each_voxel(field.volume(axis), [&](const Vec3& offset, double value) {
      mean += value;
      slopes = slopes + value * offset;
    });
    const auto count = static_cast<double>(grid.voxel_count());
    mean /= count;
    for (std::size_t from = 0; from < 3; ++from)
      slopes[from] /= std::max(count * centre[from] * (centre[from] + 1) / 3, 1e-9);
    each_voxel(field.volume(axis), [&](const Vec3& offset, float& value) {
      value = static_cast<float>(value - mean - dot(slopes, offset));
    });
    fitted.linear[axis] = slopes;
    fitted.offset[axis] = mean - dot(slopes, centre);
  });
  Affine affine = fitted * inverse(grid.voxel_to_world);
  for (std::size_t axis = 0; axis < 3; ++axis) affine.linear[axis][axis] += 1;
  return {affine, field.image};
}

Image inverse_field(const Image& field, const Grid& grid, const Host& host) {
  constexpr int kRounds = 5;
  const Affine to_voxels = inverse(field.grid.voxel_to_world), to_field = to_voxels * grid.voxel_to_world;
  const auto tolerance = static_cast<float>(0.004 * std::ranges::min(voxel_size(field.grid)));
  const std::size_t width = grid.size[0];
  const FloatImage result(grid, 3);
  host.for_each(grid.size[2], [&](std::size_t z, unsigned) {
    // The field at the places that are sought, which is minus the answer. Each row starts from the last.
    std::array<Sampled, 3> shifts, before;
    SamplePoints places;
    std::vector<float> changes(width);
    const Mat3 back{-1 * to_voxels.linear[0], -1 * to_voxels.linear[1], -1 * to_voxels.linear[2]};
    place_row(to_field, width, 0, z, places);
    read_field(field, places, host.backend, shifts);
    for (std::size_t y = 0; y < grid.size[1]; ++y) {
      bool is_settled = false;
      for (int round = 0; round < kRounds && !is_settled; ++round) {
        place_row(to_field, width, y, z, places);
        shift_places(back, shifts, places);
        std::swap(shifts, before);
        read_field(field, places, host.backend, shifts);
        std::ranges::fill(changes, 0.0F);
        for (std::size_t axis = 0; axis < 3; ++axis) {
#pragma omp simd
          for (std::size_t x = 0; x < width; ++x)
            changes[x] += std::abs(shifts[axis].values[x] - before[axis].values[x]);
        }
        is_settled = std::ranges::max(changes) <= 3 * tolerance;
      }
      const std::size_t first = (z * grid.size[1] + y) * width;
      for (std::size_t x = 0; x < width; ++x) {
        Vec3 shift{-shifts[0].values[x], -shifts[1].values[x], -shifts[2].values[x]};
        if (changes[x] > 3 * tolerance)
          shift = shift_back({{}, field}, grid.voxel_to_world * voxel_coordinates(grid, first + x), shift,
                             tolerance);
        for (std::size_t axis = 0; axis < 3; ++axis) {
          result.volume(axis)[first + x] = static_cast<float>(shift[axis]);
          shifts[axis].values[x] = static_cast<float>(-shift[axis]);
        }
      }
    }
  });
  return result.image;
}

}  // namespace tracta::mri

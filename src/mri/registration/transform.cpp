#include "mri/registration/transform.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "base/math/symmetric3.hpp"
#include "mri/registration/displacement.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// A mapping that is ready for many points.
class PointMapper {
 public:
  explicit PointMapper(const Mapping& mapping)
      : affine_(mapping.affine),
        size_(mapping.displacement.grid.size),
        to_voxels_(inverse(mapping.displacement.grid.voxel_to_world)),
        values_(static_cast<const float*>(mapping.displacement.samples.get())) {}

  Vec3 operator()(const Vec3& point) const { return affine_ * point + shift_at(to_voxels_ * point); }

  /// By differences over a voxel of the field, so that it has no steps.
  Mat3 jacobian(const Vec3& point) const {
    const Vec3 voxel = to_voxels_ * point;
    Mat3 slopes{};
    for (std::size_t axis = 0; axis < 3; ++axis)
      slopes[axis] = shift_at(voxel + 0.5 * kIdentity[axis]) - shift_at(voxel - 0.5 * kIdentity[axis]);
    const Mat3 own = transposed(slopes) * to_voxels_.linear;
    return {affine_.linear[0] + own[0], affine_.linear[1] + own[1], affine_.linear[2] + own[2]};
  }

 private:
  Vec3 shift_at(const Vec3& voxel) const {
    if (values_ == nullptr) return {};
    const Size stride = strides_of(size_);
    Size next{};
    Vec3 t{}, shift{};
    const float* corner = values_;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double within = voxel[axis] > 0 ? std::min(voxel[axis], static_cast<double>(size_[axis] - 1)) : 0;
      const auto below = static_cast<int>(within);
      t[axis] = within - below;
      next[axis] = t[axis] > 0 ? stride[axis] : 0;
      corner += below * stride[axis];
    }
    const auto mix = [](double a, double b, double share) { return a + share * (b - a); };
    const auto row = [&](const float* at) { return mix(at[0], at[next[0]], t[0]); };
    const auto plane = [&](const float* at) { return mix(row(at), row(at + next[1]), t[1]); };
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const float* const at = corner + axis * voxels_in(size_);
      shift[axis] = mix(plane(at), plane(at + next[2]), t[2]);
    }
    return shift;
  }

  Affine affine_;
  Size size_;
  Affine to_voxels_;
  const float* values_;
};

/// Calls `visit` with the first voxel of each row of the fixed grid, and the row's places in `from`'s voxels.
template <class Visit>
void for_each_carried_row(const Transform& transform, const Grid& from, const Host& host,
                          const Visit& visit) {
  const Grid& grid = transform.fixed;
  host.for_each(grid.size[2], [&](std::size_t z, unsigned worker) {
    RowPlaces places(transform.to_moving, grid, inverse(from.voxel_to_world), host.backend);
    for (std::size_t y = 0; y < grid.size[1]; ++y)
      visit((z * grid.size[1] + y) * grid.size[0], places(y, z), worker);
  });
}

/// Calls `turn` with each voxel of `image` that is not all zeros, and the matrix that takes directions there
/// from the moving space to the fixed one.
template <class Turn>
void turn_voxels(const Transform& transform, const FloatImage& image, const Host& host, const Turn& turn) {
  const Grid& grid = transform.fixed;
  const PointMapper to_moving(transform.to_moving);
  const std::size_t area = grid.size[0] * grid.size[1], count = grid.voxel_count();
  host.for_each(grid.size[2], [&](std::size_t z, unsigned) {
    std::vector<double> values(image.image.volumes);
    for (std::size_t voxel = z * area; voxel < (z + 1) * area; ++voxel) {
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = image.values[k * count + voxel];
      if (std::ranges::all_of(values, [](double value) { return value == 0; })) continue;
      turn(std::span(values),
           inverse(to_moving.jacobian(grid.voxel_to_world * voxel_coordinates(grid, voxel))));
      for (std::size_t k = 0; k < values.size(); ++k)
        image.values[k * count + voxel] = static_cast<float>(values[k]);
    }
  });
}

template <class Sample>
void copy_nearest(const Transform& transform, const Image& image, std::span<Sample> to, const Host& host) {
  const auto* const from = static_cast<const Sample*>(image.samples.get());
  for_each_carried_row(
      transform, image.grid, host, [&](std::size_t first, const SamplePoints& places, unsigned) {
        for (std::size_t x = 0; x < transform.fixed.size[0]; ++x) {
          const std::optional<std::size_t> voxel = nearest_voxel(image.grid, places[x]);
          for (std::size_t k = 0; voxel && k < image.volumes; ++k)
            to[k * transform.fixed.voxel_count() + first + x] = from[k * image.grid.voxel_count() + *voxel];
        }
      });
}

/// Calls `visit` with the index and the weight of each of the eight voxels round a place that is in the grid.
template <class Visit>
void for_each_corner(const Grid& grid, const Vec3& place, const Visit& visit) {
  for (std::size_t corner = 0; corner < 8; ++corner) {
    Vec3 voxel{};
    double weight = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      voxel[axis] = std::floor(place[axis]) + static_cast<double>(corner >> axis & 1);
      weight *= 1 - std::abs(place[axis] - voxel[axis]);
    }
    if (const auto index = nearest_voxel(grid, voxel)) visit(*index, weight);
  }
}

/// Of the finite values round a place, unless the nearest is not one of them.
float finite_value_at(const Grid& grid, const float* volume, const Vec3& place) {
  const std::optional<std::size_t> nearest = nearest_voxel(grid, place);
  if (!nearest) return 0;
  if (!std::isfinite(volume[*nearest])) return volume[*nearest];
  double sum = 0, weights = 0;
  for_each_corner(grid, place, [&](std::size_t voxel, double weight) {
    if (!std::isfinite(volume[voxel])) return;
    sum += weight * volume[voxel];
    weights += weight;
  });
  return static_cast<float>(sum / weights);
}

/// The mean direction and the mean length of the vectors round a place, with the sign of the nearest. Where
/// that is 0 or not finite, so is this.
Vec3 vector_at(const Grid& grid, const float* volumes, const Vec3& place) {
  const std::optional<std::size_t> nearest = nearest_voxel(grid, place);
  if (!nearest) return {};
  const std::size_t count = grid.voxel_count();
  const auto at = [&](std::size_t voxel) {
    return Vec3{volumes[voxel], volumes[count + voxel], volumes[2 * count + voxel]};
  };
  const Vec3 own = at(*nearest);
  if (own == Vec3{} || !is_finite(own)) return own;
  Vec3 sum{};
  double lengths = 0, weights = 0;
  for_each_corner(grid, place, [&](std::size_t voxel, double weight) {
    const Vec3 vector = at(voxel);
    if (vector == Vec3{} || !is_finite(vector)) return;
    sum = sum + std::copysign(weight, dot(vector, own)) * vector;
    lengths += weight * norm(vector);
    weights += weight;
  });
  return lengths / weights * normalised(sum);
}

FloatImage interpolate_volumes(const Transform& transform, const Image& image, const Host& host) {
  const Image floats = as_float32(image);
  const Size& size = image.grid.size;
  const FloatImage carried(transform.fixed, image.volumes);
  std::vector<Sampled> scratch(host.threads);
  for_each_carried_row(
      transform, image.grid, host, [&](std::size_t first, const SamplePoints& places, unsigned worker) {
        Sampled& sampled = scratch[worker];
        for (std::size_t k = 0; k < image.volumes; ++k) {
          const std::span<const float> volume =
              float_samples(floats).subspan(k * voxels_in(size), voxels_in(size));
          sample_at(places, {volume, size, {.end = size}, {0.5, 0.5, 0.5}}, {}, Gradients::without,
                    host.backend, sampled);
          const std::span<float> row = carried.volume(k).subspan(first, transform.fixed.size[0]);
          for (std::size_t x = 0; x < row.size(); ++x) {
            if (sampled.seen[x] == 0) continue;
            row[x] = std::isfinite(sampled.values[x]) ? sampled.values[x]
                                                      : finite_value_at(image.grid, volume.data(), places[x]);
          }
        }
      });
  return carried;
}

}  // namespace

Vec3 Mapping::operator()(const Vec3& point) const { return PointMapper(*this)(point); }

Mat3 Mapping::jacobian(const Vec3& point) const { return PointMapper(*this).jacobian(point); }

void carry_points(const Transform& transform, std::span<Point> points) {
  const PointMapper to_fixed(transform.to_fixed);
  for (Point& point : points) point = to_point(to_fixed(to_vec3(point)));
}

Image carry_image(const Transform& transform, const Image& image, const Host& host) {
  return interpolate_volumes(transform, image, host).image;
}

Image carry_labels(const Transform& transform, const Image& labels, const Host& host) {
  // With an intercept, a stored 0 would not be the background.
  const Image plain = labels.intercept == 0 ? labels : as_float32(labels);
  Image carried = plain;
  carried.grid = transform.fixed;
  visit_sample_type(plain.type, [&]<class Sample>(Sample) {
    const auto samples = std::make_shared<std::vector<Sample>>(sample_count(carried));
    copy_nearest(transform, plain, std::span(*samples), host);
    carried.samples = {samples, samples->data()};
  });
  return carried;
}

Image carry_vectors(const Transform& transform, const Image& vectors, const Host& host) {
  const FloatImage carried(transform.fixed, vectors.volumes);
  const Image floats = as_float32(vectors);
  const auto interpolate = [&](std::size_t first, const SamplePoints& places, unsigned) {
    for (std::size_t x = 0; x < transform.fixed.size[0]; ++x) {
      const Vec3 vector = vector_at(floats.grid, float_samples(floats).data(), places[x]);
      for (std::size_t axis = 0; axis < 3; ++axis)
        carried.volume(axis)[first + x] = static_cast<float>(vector[axis]);
    }
  };
  if (vectors.volumes == 3) {
    for_each_carried_row(transform, floats.grid, host, interpolate);
  } else {
    copy_nearest(transform, floats, carried.values, host);
  }
  turn_voxels(transform, carried, host, [](std::span<double> values, const Mat3& forward) {
    for (std::size_t first = 0; first + 3 <= values.size(); first += 3) {
      const Vec3 vector{values[first], values[first + 1], values[first + 2]};
      std::ranges::copy(norm(vector) * normalised(forward * vector), &values[first]);
    }
  });
  return carried.image;
}

Image carry_tensors(const Transform& transform, const Image& tensors, const Host& host) {
  const FloatImage carried = interpolate_volumes(transform, tensors, host);
  turn_voxels(transform, carried, host, [](std::span<double> values, const Mat3& forward) {
    Tensor tensor{};
    std::ranges::copy(values, tensor.begin());
    if (!std::ranges::all_of(tensor, [](double value) { return std::isfinite(value); })) return;
    const EigenSystem old = eigen_system(tensor);
    const Vec3 first = normalised(forward * old.vectors[0]),
               third = normalised(cross(first, forward * old.vectors[1]));
    const Mat3 axes = transposed({first, cross(third, first), third});
    const auto entry = [&](std::size_t row, std::size_t column) {
      double sum = 0;
      for (std::size_t k = 0; k < 3; ++k) sum += old.values[k] * axes[row][k] * axes[column][k];
      return sum;
    };
    std::ranges::copy(Tensor{entry(0, 0), entry(1, 1), entry(2, 2), entry(0, 1), entry(0, 2), entry(1, 2)},
                      values.begin());
  });
  return carried.image;
}

}  // namespace tracta::mri

#include "mri/registration/deformation.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/registration/displacement.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// Three taps, where they can have this variance: a narrow Gaussian that is sampled has less.
Taps taps_of_variance(const Grid& grid, double sigma_mm) {
  Taps taps = gaussian_taps(grid, sigma_mm);
  const Vec3 sides = voxel_size(grid);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto half = static_cast<float>(std::pow(sigma_mm / sides[axis], 2) / 2);
    if (half <= 0.25F) taps[axis] = {half, 1 - 2 * half, half};
  }
  return taps;
}

/// Replaces `step` with the warp that makes the step and then the shifts, to first order. No step is longer
/// than a voxel, which is half the distance between knots.
void compose_step(const CellShifts& shifts, const Size& size, CellShifts& step, const Host& host) {
  const Size stride = strides_of(size);
  const float over = 1;
  host.for_each(size[2], [&](std::size_t z, unsigned) {
    for (std::size_t y = 0; y < size[1]; ++y) {
      const std::size_t first = z * stride[2] + y * stride[1];
      const std::size_t before = y > 0 ? stride[1] : 0, after = y + 1 < size[1] ? stride[1] : 0;
      const std::size_t below = z > 0 ? stride[2] : 0, above = z + 1 < size[2] ? stride[2] : 0;
      const auto compose = [&](std::size_t cell, std::size_t left, std::size_t right) {
        const float a = over * step[0][cell], b = over * step[1][cell], c = over * step[2][cell];
        const float scale = 1 / std::sqrt(1 + a * a + b * b + c * c);
        const std::array own{a, b, c};
        for (std::size_t axis = 0; axis < 3; ++axis) {
          const float* const at = &shifts[axis][cell];
          const float change = a * (at[right] - *(at - left)) + b * (at[after] - *(at - before)) +
                               c * (at[above] - *(at - below));
          step[axis][cell] = *at + scale * (own[axis] + change / 4);
        }
      };
      compose(first, 0, 1);
#pragma omp simd
      for (std::size_t cell = first + 1; cell < first + size[0] - 1; ++cell) compose(cell, 1, 1);
      compose(first + size[0] - 1, 1, 0);
    }
  });
}

/// Whether the Jacobian is too small at a corner of the box between eight knots, of which `cell` is the first.
bool is_squeezed(const CellShifts& shifts, const Size& stride, std::size_t cell) {
  constexpr double kLeastJacobian = 0.1;
  for (std::size_t corner = 0; corner < 8; ++corner) {
    const std::size_t knot = cell + (corner & 1) + (corner >> 1 & 1) * stride[1] + (corner >> 2) * stride[2];
    Mat3 edges = kIdentity;
    for (std::size_t along = 0; along < 3; ++along) {
      const std::size_t start = knot - (corner >> along & 1) * stride[along];
      for (std::size_t axis = 0; axis < 3; ++axis)
        edges[along][axis] += (shifts[axis][start + stride[along]] - shifts[axis][start]) / 2;
    }
    if (determinant(edges) < kLeastJacobian) return true;
  }
  return false;
}

/// 1 at the first knot of each box that is squeezed.
CellValues squeezed_cells(const CellShifts& shifts, const Size& size, const Host& host) {
  const Size stride = strides_of(size);
  CellValues squeezed(shifts[0].size());
  host.for_each(size[2] - 1, [&](std::size_t z, unsigned) {
    for (std::size_t y = 0; y + 1 < size[1]; ++y) {
      for (std::size_t x = 0; x + 1 < size[0]; ++x) {
        const std::size_t cell = z * stride[2] + y * stride[1] + x;
        if (is_squeezed(shifts, stride, cell)) squeezed[cell] = 1;
      }
    }
  });
  return squeezed;
}

/// Multiplies each of the vectors, whose parts lie in three volumes, by a matrix.
void multiply_vectors(const Mat3& matrix, const std::array<std::span<const float>, 3>& from,
                      const std::array<std::span<float>, 3>& to) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Point row = to_point(matrix[axis]);
#pragma omp simd
    for (std::size_t at = 0; at < to[axis].size(); ++at)
      to[axis][at] = row.x * from[0][at] + row.y * from[1][at] + row.z * from[2][at];
  }
}

/// From shifts to millimetres.
Mat3 shift_axes(const Grid& cells) {
  const Mat3& whole = cells.voxel_to_world.linear;
  return {0.5 * whole[0], 0.5 * whole[1], 0.5 * whole[2]};
}

CellShifts shifts_of(const Image& field, const Grid& cells, const Host& host) {
  const std::size_t count = cells.voxel_count();
  CellShifts shifts{CellValues(count), CellValues(count), CellValues(count)};
  const Image finer = displacement_field({{}, field}, cells, host);
  const std::span<const float> all = float_samples(finer);
  multiply_vectors(inverse(shift_axes(cells)), {all.first(count), all.subspan(count, count), all.last(count)},
                   {shifts[0], shifts[1], shifts[2]});
  return shifts;
}

Image field_of(const CellShifts& shifts, const Grid& cells) {
  const FloatImage field(cells, 3);
  multiply_vectors(shift_axes(cells), {shifts[0], shifts[1], shifts[2]},
                   {field.volume(0), field.volume(1), field.volume(2)});
  return field.image;
}

}  // namespace

void unfold(CellShifts& shifts, const Size& size, const Host& host) {
  for (int round = 0;; ++round) {
    const CellValues squeezed = squeezed_cells(shifts, size, host);
    if (std::ranges::count(squeezed, 1.0F) == 0) return;
    // The smoothing reaches further in each round, so that it ends.
    const double sigma = 1 + round / 4.0;
    const Taps taps = gaussian_taps({sigma, sigma, sigma});
    const CellValues near = filtered(squeezed, size, taps, host);
    for (CellValues& along : shifts) {
      const CellValues smooth = filtered(along, size, taps, host);
      for (std::size_t cell = 0; cell < along.size(); ++cell) {
        const auto share = static_cast<float>(std::min(12 * sigma * sigma * sigma * near[cell], 1.0));
        along[cell] += share * (smooth[cell] - along[cell]);
      }
    }
  }
}

LocalCorrelation correlation_at(const Pyramid& moving, const Pyramid& fixed, const Affine& affine,
                                double spacing_mm, double blur, const Host& host) {
  const double scale = std::cbrt(determinant(affine.linear));
  // The moving image keeps more voxels, since interpolation blurs it too.
  return {fixed.level(spacing_mm, blur * spacing_mm, host), fixed.head(),
          moving.level(scale * spacing_mm / 2, blur * scale * spacing_mm, host), affine, host};
}

Image find_deformation(const Pyramid& moving, const Pyramid& fixed, const DeformationSearch& search,
                       const Host& host) {
  const double coarsest_mm = std::min(fixed.radius(), moving.radius()) / 7;
  const auto top = static_cast<int>(std::max(std::lround(std::log2(coarsest_mm / search.spacing_mm)), 0L));
  const Stiffness& stiffness = search.stiffness;
  Image field;
  for (int level = top; level >= 0; --level) {
    LocalCorrelation images = correlation_at(moving, fixed, search.affine, std::ldexp(search.spacing_mm, level),
                                             level == 0 ? 0.4 : 0.5, host);
    const Grid& grid = images.grid();
    const double voxel_mm = mean_spacing(grid) / 2;
    const Taps pooling = taps_of_variance(grid, stiffness.pooling * voxel_mm),
               smoothing = taps_of_variance(grid, stiffness.smoothing * voxel_mm);
    CellShifts shifts = shifts_of(field, grid, host), step;
    const int steps = level == 0 ? 8 : 12;
    for (int index = 0; index < steps; ++index) {
      images.compare(shifts);
      if (index % int(4) == 0) images.weigh(pooling, stiffness.damping / (voxel_mm * voxel_mm), search.is_rising);
      images.step(pooling, search.is_rising, step);
      compose_step(shifts, grid.size, step, host);
      for (std::size_t axis = 0; axis < 3; ++axis) filter_volume(step[axis], shifts[axis], grid.size, smoothing, host);
    }
    unfold(shifts, grid.size, host);
    field = field_of(shifts, grid);
  }
  return field;
}

}  // namespace tracta::mri

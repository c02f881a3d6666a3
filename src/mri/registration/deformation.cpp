#include "mri/registration/deformation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include "mri/volume/masks.hpp"

#include "base/math/algebra.hpp"
#include "mri/registration/displacement.hpp"

namespace tracta::mri {
namespace {

/// Replaces `step` with the warp that makes the step and then the shifts, to first order. No step is longer
/// than a voxel, which is half the distance between knots.
void compose_step(const CellShifts& shifts, const Size& size, CellShifts& step, const Host& host) {
  const Size stride = strides_of(size);
  host.for_each(size[2], [&](std::size_t z, unsigned) {
    std::vector<float> scratch(3 * size[0]);
    for (std::size_t y = 0; y < size[1]; ++y) {
      const std::size_t first = z * stride[2] + y * stride[1];
      const std::size_t before = y > 0 ? stride[1] : 0, after = y + 1 < size[1] ? stride[1] : 0;
      const std::size_t below = z > 0 ? stride[2] : 0, above = z + 1 < size[2] ? stride[2] : 0;
      const float *const a = &step[0][first], *const b = &step[1][first], *const c = &step[2][first];
      const std::array limited{scratch.data(), &scratch[size[0]], &scratch[2 * size[0]]};
#pragma omp simd
      for (std::size_t at = 0; at < size[0]; ++at) {
        const float scale = 1 / std::sqrt(1 + a[at] * a[at] + b[at] * b[at] + c[at] * c[at]);
        limited[0][at] = scale * a[at];
        limited[1][at] = scale * b[at];
        limited[2][at] = scale * c[at];
      }
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const float *const old = &shifts[axis][first], *const front = old - before,
                           *const under = old - below;
        float* const composed = &step[axis][first];
#pragma omp simd
        for (std::size_t at = 0; at < size[0]; ++at) {
          composed[at] = old[at] + limited[axis][at] +
                         (limited[1][at] * (old[at + after] - front[at]) +
                          limited[2][at] * (old[at + above] - under[at])) /
                             4;
        }
#pragma omp simd
        for (std::size_t at = 1; at < size[0] - 1; ++at)
          composed[at] += limited[0][at] * (old[at + 1] - old[at - 1]) / 4;
      }
    }
  });
}

/// Whether the Jacobian is too small at a corner of the box between eight knots, of which `cell` is the
/// first.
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

/// Whether a row of knots is so near to rigid, towards the next knots along each axis, that nothing there can
/// be squeezed: the Jacobian is at least (1 − 0.53)³.
bool is_gentle_row(const CellShifts& shifts, const Size& size, std::size_t y, std::size_t z) {
  const Size stride = strides_of(size), place{0, y, z};
  const std::size_t first = z * stride[2] + y * stride[1];
  const float *const a = &shifts[0][first], *const b = &shifts[1][first], *const c = &shifts[2][first];
  int steep = 0;
  for (std::size_t along = 0; along < 3; ++along) {
    const std::size_t next = place[along] + 1 < size[along] ? stride[along] : 0,
                      count = size[0] - (along == 0 ? 1 : 0);
#pragma omp simd reduction(+ : steep)
    for (std::size_t x = 0; x < count; ++x)
      steep += std::abs(a[x + next] - a[x]) + std::abs(b[x + next] - b[x]) + std::abs(c[x + next] - c[x]) >
                       2 * 0.53F
                   ? 1
                   : 0;
  }
  return steep == 0;
}

/// 1 at the first knot of each box that is squeezed.
CellValues squeezed_cells(const CellShifts& shifts, const Size& size, const Host& host) {
  const Size stride = strides_of(size);
  CellValues squeezed(shifts[0].size());
  host.for_each(size[2] - 1, [&](std::size_t z, unsigned) {
    const auto are_gentle = [&](std::size_t y) {
      return is_gentle_row(shifts, size, y, z) && is_gentle_row(shifts, size, y, z + 1);
    };
    bool next_are_gentle = are_gentle(0);
    for (std::size_t y = 0; y + 1 < size[1]; ++y) {
      if (std::exchange(next_are_gentle, are_gentle(y + 1)) && next_are_gentle) continue;
      for (std::size_t x = 0; x + 1 < size[0]; ++x) {
        const std::size_t cell = z * stride[2] + y * stride[1] + x;
        if (is_squeezed(shifts, stride, cell)) squeezed[cell] = 1;
      }
    }
  });
  return squeezed;
}

/// Widths are those of Gaussians, in the voxels of each level.
struct WarpSchedule {
  /// One head in two scans can be matched closely. Where heads differ, a supple warp raises the correlation
  /// but fits worse.
  double smoothing(double squared_correlation) const {
    return std::lerp(stiffest, supplest, std::clamp((squared_correlation - 0.45) / 0.3, 0.0, 1.0));
  }

  /// In a head's radius, at the coarsest level.
  double coarsest_voxels = 7;
  int coarse_steps = 12;
  int last_steps = 8;
  /// Over which a step's equations are pooled.
  double pooling = 2.5;
  /// The information that a voxel must give for half a step to be taken.
  double damping = 0.08;
  /// By which the whole warp is smoothed after each step.
  double stiffest = 2;
  double supplest = 0.6;
  /// Whether the outlines are left out.
  bool is_inner = false;
};

WarpSchedule schedule_for(const Pyramid& moving, const Pyramid& fixed, const DeformationSearch& search) {
  if (search.is_to_template) return {.supplest = 2};
  const double sizes = moving.volume() / (fixed.volume() * determinant(search.affine.linear));
  const bool one_shows_more = std::abs(std::log(sizes)) > 0.5 && search.likeness.correlation < 0.6;
  if (!search.likeness.is_falling && !one_shows_more) return {};
  // Across contrasts the edge of a brain in one image looks like that of a scalp in the other, above all from
  // afar.
  return {20, 12, 16, 4, 0.3, 3.5, 2, true};
}

/// From shifts to millimetres.
Mat3 shift_axes(const Grid& cells) { return scaled_matrix(0.5, cells.voxel_to_world.linear); }

CellShifts shifts_of(const Image& field, const Grid& cells, const Host& host) {
  const Image finer = displacement_field({{}, field}, cells, inverse(shift_axes(cells)), host);
  CellShifts shifts;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    shifts[axis].resize(cells.voxel_count());
    read_samples(finer, axis * cells.voxel_count(), std::span(shifts[axis]));
  }
  return shifts;
}

Image field_of(const CellShifts& shifts, const Grid& cells) {
  const FloatImage field(cells, 3);
  for (std::size_t axis = 0; axis < 3; ++axis) std::ranges::copy(shifts[axis], field.volume(axis).begin());
  return times_matrix(shift_axes(cells), field.image).image;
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

Mask shared_head(const Pyramid& moving, const Pyramid& fixed, const Affine& affine, const Grid& grid) {
  Mask both = moving.head();
  both.grid.voxel_to_world = inverse(affine) * both.grid.voxel_to_world;
  both = resampled(both, grid);
  std::ranges::transform(both.inside, resampled(fixed.head(), grid).inside, both.inside.begin(),
                         std::bit_and());
  return both;
}

LocalCorrelation correlation_at(const Pyramid& moving, const Pyramid& fixed, const Affine& affine,
                                double spacing_mm, const Host& host) {
  const double scale = std::cbrt(determinant(affine.linear));
  // The images must be equally blurred, or windows that see only the foot of an edge would pull it outwards.
  // Interpolation adds a sixth of the square of a voxel's side to the moving one's variance.
  Level from = moving.level(scale * spacing_mm / 2, host), to = fixed.level(spacing_mm, host);
  const double side = mean_spacing(from.grid), sigma_mm = 0.5 * spacing_mm;
  blur_to(from, std::sqrt(std::max(std::pow(scale * sigma_mm, 2) - side * side / 6, 0.0)), host);
  blur_to(to, sigma_mm, host);
  return {to, fixed.head(), std::move(from), affine, host};
}

Image find_deformation(const Pyramid& moving, const Pyramid& fixed, const DeformationSearch& search,
                       const Host& host) {
  const WarpSchedule schedule = schedule_for(moving, fixed, search);
  constexpr int kStepsPerWeighing = 4;
  const bool is_falling = search.likeness.is_falling && !search.is_to_template;
  const double radius = std::min(fixed.radius(), moving.radius()),
               coarsest_mm = radius / schedule.coarsest_voxels;
  const auto top = static_cast<int>(std::max(std::lround(std::log2(coarsest_mm / search.spacing_mm)), 0L));
  Image field;
  for (int level = top; level >= 0; --level) {
    LocalCorrelation images =
        correlation_at(moving, fixed, search.affine, std::ldexp(search.spacing_mm, level), host);
    const Grid& grid = images.grid();
    const Mask head = shared_head(moving, fixed, search.affine, grid);
    if (schedule.is_inner) images.count_only(inner_part(head, radius / 12));
    const double voxel_mm = mean_spacing(grid) / 2;
    const Taps pooling = taps_of_variance(grid, schedule.pooling * voxel_mm);
    Taps smoothing;
    CellShifts shifts = shifts_of(field, grid, host), step;
    const int steps = level == 0 ? schedule.last_steps : schedule.coarse_steps;
    for (int index = 0; index < steps; ++index) {
      images.compare(shifts);
      if (index % kStepsPerWeighing == 0) {
        images.weigh(pooling, schedule.damping / (voxel_mm * voxel_mm), is_falling);
        const double correlation = images.agreement(head).correlation;
        smoothing = taps_of_variance(grid, schedule.smoothing(correlation) * voxel_mm);
      }
      images.step(pooling, is_falling, step);
      compose_step(shifts, grid.size, step, host);
      for (std::size_t axis = 0; axis < 3; ++axis)
        filter_volume(step[axis], shifts[axis], grid.size, smoothing, host);
    }
    unfold(shifts, grid.size, host);
    field = field_of(shifts, grid);
  }
  return field;
}

}  // namespace tracta::mri

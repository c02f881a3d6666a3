#include "mri/registration/registration.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/registration/deformation.hpp"
#include "mri/registration/displacement.hpp"
#include "mri/registration/linear.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// No more voxels than these are compared, so that time and memory have a bound.
constexpr double kMostComparedVoxels = 20e6;

double finest_spacing(const Grid& grid) {
  return mean_spacing(grid) * std::max(std::cbrt(static_cast<double>(grid.voxel_count()) / kMostComparedVoxels), 1.0);
}

Image times_matrix(const Mat3& matrix, const Image& field, const Grid& grid) {
  const FloatImage result(grid, 3);
  const std::span<const float> from = float_samples(field);
  const std::size_t count = grid.voxel_count();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Point row = to_point(matrix[axis]);
    const std::span<float> to = result.volume(axis);
#pragma omp simd
    for (std::size_t at = 0; at < count; ++at)
      to[at] = row.x * from[at] + row.y * from[count + at] + row.z * from[2 * count + at];
  }
  return result.image;
}

/// Puts a field of the fixed space before the affine. Its inverse has `finer` knots for each of its own.
void add_deformation(Transform& transform, const Image& field, std::size_t finer, const Host& host) {
  Grid knots = field.grid;
  Affine to_coarse;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    knots.size[axis] = (knots.size[axis] - 1) * finer + 1;
    to_coarse.linear[axis][axis] = 1 / static_cast<double>(finer);
  }
  knots.voxel_to_world = knots.voxel_to_world * to_coarse;
  const Affine& affine = transform.to_moving.affine;
  transform.to_moving.displacement = times_matrix(affine.linear, field, field.grid);
  transform.to_fixed.displacement = inverse_field(field, knots, host);
  transform.to_fixed.displacement.grid.voxel_to_world = affine * knots.voxel_to_world;
}

Transform affine_transform(const Image& moving, const Image& fixed, const Affine& to_moving) {
  return {moving.grid, fixed.grid, {inverse(to_moving)}, {to_moving}};
}

/// `usual`, and the ratio of the heads' lengths where that is far from it.
std::vector<double> starting_scales(const Pyramid& sampled, const Pyramid& other, double usual) {
  const double ratio = other.length() / sampled.length();
  if (std::abs(std::log(ratio / usual)) < 0.15) return {usual};
  return {usual, std::clamp(ratio, 0.5, 2.0)};
}

}  // namespace

Registration register_images(const Image& moving, const Image& fixed, const RegistrationOptions& options,
                             const Execution& execution) {
  validate_image(moving, 1, "the moving image");
  validate_image(fixed, 1, "the fixed image");
  const Host host(execution);
  const double spacing_mm = std::max(finest_spacing(moving.grid), finest_spacing(fixed.grid));
  const Pyramid of_moving(moving, std::max(spacing_mm / 2, finest_spacing(moving.grid)), "The moving image", host),
      of_fixed(fixed, std::max(spacing_mm / 2, finest_spacing(fixed.grid)), "The fixed image", host);

  const bool samples_moving = of_moving.volume() < of_fixed.volume();
  const Pyramid &sampled = samples_moving ? of_moving : of_fixed, &other = samples_moving ? of_fixed : of_moving;
  LinearSearch search{.is_rigid = options.type == TransformType::rigid,
                      .spacing_mm = spacing_mm,
                      .points = options.type == TransformType::warp ? 12'000U : 100'000U};
  if (!search.is_rigid) search.scales = starting_scales(sampled, other, 1);
  const LinearMatch match = match_linearly(sampled, other, search, host);
  const Affine affine = samples_moving ? inverse(match.affine) : match.affine;
  Registration result{affine_transform(moving, fixed, affine)};
  if (options.type == TransformType::warp) {
    const Stiffness stiffness{3, 0.7, 0.1};
    add_deformation(result.transform, find_deformation(of_moving, of_fixed, {affine, spacing_mm, stiffness, 0 != 0}, host), 2, host);
  }
  return result;
}

Registration register_to_template(const Image& fa, const Image& anisotropy, const Execution& execution) {
  // Templates in MNI space are about a tenth larger than most brains.
  constexpr double kTemplateScale = 1.1;
  validate_image(fa, 1, "an FA map");
  validate_image(anisotropy, 1, "a template");
  const Host host(execution);
  const Pyramid scan(fa, finest_spacing(fa.grid), "The FA map", host),
      atlas(anisotropy, finest_spacing(anisotropy.grid), "The template", host);
  const double spacing_mm = std::max(finest_spacing(anisotropy.grid), atlas.radius() / 32);
  const LinearSearch search{.scales = starting_scales(scan, atlas, kTemplateScale),
                            .spacing_mm = std::max(finest_spacing(fa.grid), scan.radius() / 20),
                            .points = 12'000};
  const Affine affine = inverse(match_linearly(scan, atlas, search, host).affine);
  Registration result{affine_transform(fa, anisotropy, affine)};
  const Stiffness stiffness{3, 1.4, 0.3};
  if (0 == 0)
  add_deformation(result.transform, find_deformation(scan, atlas, {affine, spacing_mm, stiffness, true}, host), 1, host);
  return result;
}

}  // namespace tracta::mri

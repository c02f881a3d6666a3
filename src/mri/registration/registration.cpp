#include "mri/registration/registration.hpp"

#include <algorithm>
#include <cmath>

#include "mri/registration/deformation.hpp"
#include "mri/registration/displacement.hpp"
#include "mri/registration/linear.hpp"

namespace tracta::mri {
namespace {

/// Enough for a search whose last millimetre is left to a warp.
constexpr std::size_t kRoughSearchPoints = 10'000;

/// Larger images are averaged first, so that time and memory have a bound.
double finest_spacing(const Grid& grid) {
  constexpr double kMostVoxels = 17e6;
  return mean_spacing(grid) * std::max(std::cbrt(static_cast<double>(grid.voxel_count()) / kMostVoxels), 1.0);
}

bool differ_in_size(double ratio) { return std::abs(std::log(ratio)) > 0.15; }

/// Tries one way of searching after another, until a match is good. `search` is the first.
Registration register_linearly(const Pyramid& moving, const Pyramid& fixed, bool samples_moving,
                               const LinearSearch& search, const Host& host) {
  const Pyramid &sampled = samples_moving ? moving : fixed, &other = samples_moving ? fixed : moving;
  std::vector<std::pair<LinearWay, double>> tries{{LinearWay::usual, search.scale}};
  // A child's head, or an image that shows more than the other.
  const double ratio = std::clamp(other.length() / sampled.length(), 0.5, 2.0);
  if (!search.is_rigid && std::abs(std::log(ratio / search.scale)) > 0.1)
    tries.emplace_back(LinearWay::usual, ratio);
  tries.insert(tries.end(), {{LinearWay::by_outline, search.scale}, {LinearWay::wide, search.scale}});
  std::optional<Registration> best;
  for (const auto& [way, scale] : tries) {
    const Affine found =
        match_linearly(sampled, other, {search.is_rigid, way, scale, search.spacing_mm, search.points}, host);
    const Affine affine = samples_moving ? inverse(found) : found;
    const Likeness likeness = likeness_of(moving, fixed, affine, search.spacing_mm, host);
    // The later ways are less sure, so they must do plainly better.
    if (!best || likeness.score() > best->likeness.score() + 0.04)
      best = {{.to_fixed = {inverse(affine)}, .to_moving = {affine}}, likeness};
    if (best->likeness.verdict() == MatchVerdict::good) break;
  }
  return *best;
}

/// The rigid transform that is nearest to an affine one about a point of the fixed space.
Transform rigid_part(const Affine& to_moving, const Vec3& centre) {
  // Newton's iteration for the polar decomposition.
  Mat3 turn = to_moving.linear;
  for (int round = 0; round < 12; ++round) {
    const Mat3 other = transposed(inverse(turn));
    for (std::size_t row = 0; row < 3; ++row) turn[row] = 0.5 * (turn[row] + other[row]);
  }
  const Affine rigid{turn, to_moving * centre - turn * centre};
  return {.to_fixed = {inverse(rigid)}, .to_moving = {rigid}};
}

/// Puts a field of the fixed space before the affine. Its inverse has `finer` knots for each of its own.
void add_deformation(Transform& transform, const Image& field, std::size_t finer, const Host& host) {
  Grid knots = field.grid;
  for (std::size_t& size : knots.size) size = (size - 1) * finer + 1;
  knots.voxel_to_world.linear = scaled_matrix(1 / static_cast<double>(finer), knots.voxel_to_world.linear);
  const Affine& affine = transform.to_moving.affine;
  transform.to_moving.displacement = times_matrix(affine.linear, field).image;
  transform.to_fixed.displacement = inverse_field(field, knots, host);
  transform.to_fixed.displacement.grid.voxel_to_world = affine * knots.voxel_to_world;
}

}  // namespace

Registration register_images(const Image& moving, const Image& fixed, const RegistrationOptions& options,
                             const Execution& execution) {
  validate_image(moving, 1, "the moving image");
  validate_image(fixed, 1, "the fixed image");
  const Host host(execution);
  const double moving_mm = finest_spacing(moving.grid), fixed_mm = finest_spacing(fixed.grid),
               spacing_mm = std::max(moving_mm, fixed_mm);
  const Pyramid of_moving(moving, std::max(spacing_mm / 2, moving_mm), options.names[0], host),
      of_fixed(fixed, std::max(spacing_mm / 2, fixed_mm), options.names[1], host);
  const bool samples_moving = of_moving.volume() < of_fixed.volume(),
             has_warp = options.type == TransformType::warp;
  const double radius = std::min(of_moving.radius(), of_fixed.radius());
  LinearSearch search{.is_rigid = options.type == TransformType::rigid,
                      .spacing_mm = std::max(spacing_mm, radius / (has_warp ? 20 : 50)),
                      .points = has_warp ? kRoughSearchPoints : 100'000};
  Registration result = register_linearly(of_moving, of_fixed, samples_moving, search, host);
  const bool is_good = result.likeness.verdict() == MatchVerdict::good;
  if (search.is_rigid && (!is_good || differ_in_size(of_moving.length() / of_fixed.length()))) {
    // Heads of different sizes match only once they are scaled. One image may just show more, though.
    search.is_rigid = false;
    const auto [scaled, likeness] = register_linearly(of_moving, of_fixed, samples_moving, search, host);
    const double scale = std::cbrt(determinant(scaled.to_moving.affine.linear));
    if (likeness.verdict() == MatchVerdict::good && (!is_good || differ_in_size(scale))) {
      const Vec3 centre = samples_moving ? scaled.to_fixed(of_moving.centre()) : of_fixed.centre();
      result = {rigid_part(scaled.to_moving.affine, centre), likeness};
    }
  }
  Transform& transform = result.transform;
  transform.moving = moving.grid;
  transform.fixed = fixed.grid;
  if (has_warp && result.likeness.overlap > 0)
    add_deformation(transform,
                    find_deformation(of_moving, of_fixed,
                                     {transform.to_moving.affine, spacing_mm, result.likeness}, host),
                    2, host);
  return result;
}

Registration register_to_template(const Image& fa, const Image& anisotropy, const Execution& execution) {
  // Templates in MNI space are about a tenth larger than most brains.
  constexpr double kTemplateScale = 1.1;
  validate_image(fa, 1, "an FA map");
  validate_image(anisotropy, 1, "a template");
  const Host host(execution);
  const Pyramid scan(fa, finest_spacing(fa.grid), "the FA map", host),
      atlas(anisotropy, finest_spacing(anisotropy.grid), "the template", host);
  Registration result =
      register_linearly(scan, atlas, true,
                        {.scale = kTemplateScale,
                         .spacing_mm = std::max(finest_spacing(fa.grid), scan.radius() / 20),
                         .points = kRoughSearchPoints},
                        host);
  Transform& transform = result.transform;
  transform.moving = fa.grid;
  transform.fixed = anisotropy.grid;
  const double spacing_mm = std::max(finest_spacing(anisotropy.grid), atlas.radius() / 32);
  if (result.likeness.overlap > 0)
    add_deformation(
        transform,
        find_deformation(scan, atlas, {transform.to_moving.affine, spacing_mm, result.likeness, true}, host),
        1, host);
  return result;
}

}  // namespace tracta::mri

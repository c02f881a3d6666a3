#include "mri/registration/likeness.hpp"

#include <algorithm>
#include <cmath>

#include "mri/registration/deformation.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {

double Likeness::score() const {
  constexpr double kLeastOverlap = 0.25;
  // Two heads never agree so well by their outlines alone, but two masks of one head do.
  constexpr double kNearlyAll = 0.85;
  if (overlap < kLeastOverlap) return 0;
  return std::max(correlation - chance, explained > kNearlyAll ? explained : 0);
}

MatchVerdict Likeness::verdict() const {
  // Right matches of real scans score 0.15 to 0.8, and wrong ones up to 0.07.
  return score() > 0.14 ? MatchVerdict::good : score() > 0.08 ? MatchVerdict::doubtful : MatchVerdict::failed;
}

Likeness likeness_of(const Pyramid& moving, const Pyramid& fixed, const Affine& affine, double spacing_mm,
                     const Host& host) {
  const double moving_scale = std::cbrt(determinant(affine.linear));
  // A search that found nothing may have flattened or swollen a head past all sense.
  if (!(moving_scale > 0.2 && moving_scale < 5)) return {};
  const double radius = std::min(moving.radius() / moving_scale, fixed.radius());
  LocalCorrelation images = correlation_at(moving, fixed, affine, std::max(spacing_mm, radius / 16), host);
  const Grid& grid = images.grid();
  const Mask both = shared_head(moving, fixed, affine, grid);
  const double shared = static_cast<double>(count_inside(both)) * std::pow(mean_spacing(grid), 3),
               smaller = std::min(fixed.volume(), moving.volume() / std::pow(moving_scale, 3));
  const Mask inner = inner_part(both, 2 * mean_spacing(grid));
  const auto agreement = [&](float voxels) {
    const CellValues along(grid.voxel_count(), voxels);
    images.compare({along, along, CellValues(along.size())});
    return images.agreement(inner);
  };
  constexpr float kApart = 3;
  const Agreement within = agreement(0);
  Likeness likeness{.correlation = within.correlation,
                    .overlap = std::min(shared / smaller, 1.0),
                    .is_falling = within.is_falling};
  likeness.explained = images.agreement(both).explained;
  likeness.chance = (agreement(kApart).correlation + agreement(-kApart).correlation) / 2;
  return likeness;
}

}  // namespace tracta::mri

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/core/failure.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

/// Where each seed lies, as a function of its index alone.
struct Seeder {
  enum class Kind { points, voxels, ball, cube };

  Kind kind = Kind::points;
  std::uint64_t key = 0;
  /// Of `points`; they belong to the caller.
  std::span<const Point> points;
  /// Of `voxels`: the indices, in `grid`, of those to choose among.
  std::vector<std::uint32_t> voxels;
  /// Its transform takes voxel coordinates, or the ball or cube from −1 to 1, to the world.
  Grid grid;

  Point operator()(std::uint64_t index) const;
};

/// A point of the cube lies in the ball more often than not, so this many draws all miss once in 10²⁰.
inline constexpr std::uint32_t kMaxBallDraws = 64;

/// Without a region or points in `options`, seeds fall in `mask`, or where that is null in all of `field`.
/// A plane ends at the field's bounding box. Throws for a mask that has no voxel.
Seeder make_seeder(const TrackOptions& options, const Grid& field, const Mask* mask);

/// How many seeds `options` allows.
std::uint64_t seed_count(const TrackOptions& options);

/// All that `options` allows, where there is no mask. Fewer seeds are the first of these.
std::vector<Point> first_seeds(const TrackOptions& options, const Grid& field);

/// Throws unless one of the seeds, or of the first 100,000 random ones, lies in the field and the mask.
/// `name` is that of the seeds' region or file.
void refuse_seeds_that_miss(const TrackOptions& options, const Path& name, const Grid& field,
                            const Mask* mask);

}  // namespace tracta::mri

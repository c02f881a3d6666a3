// Which points, fibres and voxels a Region holds.
#pragma once

#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "tracta/execution.hpp"
#include "tracta/fibres.hpp"
#include "tracta/region.hpp"

namespace tracta::mri {

/// Throws UsageError for a region that has no inside, such as a sphere of no radius.
void validate_region(const Region& region);

/// A region, made ready to be asked about many fibres.
class RegionTest {
 public:
  explicit RegionTest(Region region);

  bool touches(std::span<const Point> fibre) const;
  /// Whether it lies on a step that is long enough to jump over it: longer than a sphere's radius or a
  /// box's shortest side, or than a voxel along one of a mask's axes.
  bool lies_on_a_long_step(std::span<const Point> fibre) const;

 private:
  bool lies_on_step_if_long(const Vec3& from, const Vec3& to) const;

  Region region_;
  /// Of a mask only.
  Affine world_to_voxel_;
  /// Millimetres. No step up to this length is long.
  double short_step_ = std::numeric_limits<double>::infinity();
};

/// Keeps the fibres that touch every included region and no excluded one.
class RegionFilter {
 public:
  enum class Tested { points, points_and_long_steps };

  RegionFilter(std::span<const Region> include, std::span<const Region> exclude,
               Tested tested = Tested::points);

  bool keeps(std::span<const Point> fibre) const;

 private:
  std::vector<RegionTest> include_;
  std::vector<RegionTest> exclude_;
  Tested tested_;
};

/// The world box around all of a grid's voxels.
Box box_around(const Grid& grid);

/// Warns of each region that lies over `allowed_mm` outside the box, which holds `what`.
void warn_of_far_regions(std::span<const Region> include, std::span<const Region> exclude, const Box& box,
                         std::string_view what, double allowed_mm, const Execution& execution);

/// The voxels of `grid` whose centres lie in the region. Of a plane, the voxels that it cuts.
Mask rasterised(const Region& region, const Grid& grid);

}  // namespace tracta::mri

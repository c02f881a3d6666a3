// Which points, fibres and voxels a Region holds.
#pragma once

#include <span>
#include <vector>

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

 private:
  Region region_;
  /// Of a mask only.
  Affine world_to_voxel_;
};

/// Keeps the fibres that touch every included region and no excluded one.
class RegionFilter {
 public:
  RegionFilter(std::span<const Region> include, std::span<const Region> exclude);

  bool keeps(std::span<const Point> fibre) const;

 private:
  std::vector<RegionTest> include_;
  std::vector<RegionTest> exclude_;
};

/// The voxels of `grid` whose centres lie in the region. Of a plane, the voxels that it cuts.
Mask rasterised(const Region& region, const Grid& grid);

}  // namespace tracta::mri

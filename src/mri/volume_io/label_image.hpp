// The regions that an image holds: a mask, labels, or Slicer's segments in their layers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mri/volume/region_statistics.hpp"
#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

struct LabelRegion {
  /// Segments in different layers may share one.
  std::int64_t label = 0;
  /// Empty unless the file names it. No two names are the same.
  std::string name;
  VoxelList voxels;
};

/// A scale factor above 1 leaves several labels to each stored integer.
void refuse_labels_merged_by_scale(const ImageHeader& header);

/// Each label but 0 in ascending order, or each segment in the file's order, with the voxels of `within`
/// whose centres have it. Refuses an image that holds no labels.
std::vector<LabelRegion> read_label_regions(const ImageHeader& header, const Mask& within,
                                            const Execution& execution);

/// The voxels that hold `label`, or without one, those that are not zero.
Region read_region_mask(const ImageHeader& header, std::optional<double> label, const Execution& execution);

}  // namespace tracta::mri

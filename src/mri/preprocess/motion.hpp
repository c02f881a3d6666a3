// Finds how the head moved between the volumes of a scan, and how eddy currents sheared and stretched them.
#pragma once

#include <optional>
#include <string>

#include "mri/preprocess/outlier_slices.hpp"

namespace tracta::mri {

/// Why the head's place cannot be told in this scan, if it cannot, as the end of a sentence.
std::optional<std::string> why_motion_is_hidden(const Image& scan, const Mask& brain);

enum class MotionSearch {
  /// From the poses that are given, however far off those are.
  whole,
  /// From poses that are nearly right.
  refining,
  /// As `whole`, but only to a few tenths of a millimetre.
  rough,
};

/// Improves the poses. `brain` need be only about where the head is.
void estimate_motion(const Series& series, const Mask& brain, MotionSearch search,
                     Displacements& displacements, const Host& host);

/// Both, since each misleads the search for the other. It replaces the outliers in the series.
SliceTable find_motion_and_outliers(const Series& series, const Mask& brain, Displacements& displacements,
                                    const Host& host);

}  // namespace tracta::mri

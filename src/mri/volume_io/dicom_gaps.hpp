// Tells from a series' files whether some are missing.
#pragma once

#include <string>

#include "mri/volume_io/dcm2niix.hpp"

namespace tracta::mri {

/// Each completes "series N ...", or is empty.
struct SeriesGaps {
  /// Files are surely missing.
  std::string fault;
  /// They may be, but what is there is a sound scan.
  std::string doubt;
};

/// `size` is that of the image that dcm2niix made, or zeros. Philips skips numbers between its files.
SeriesGaps find_gaps(const LoggedSeries& series, const std::array<std::size_t, 3>& size, bool is_philips);

}  // namespace tracta::mri

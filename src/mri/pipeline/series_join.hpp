// Makes one scan, and one reversed series, of the series that were acquired together.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "mri/pipeline/scan_input.hpp"

namespace tracta::mri {

/// Both have their acquisition, and lie on one grid.
struct SeriesPair {
  Scan scan;
  /// Without one, the cleaning looks for it.
  std::optional<Scan> reversed;
  Summary summary;
};

/// The series lie on one grid, and are phase encoded one way or its opposite. The way with more weighted
/// volumes gives the scan, whose series follow each other in this order, at the brightness of the first.
/// The others are left out, with a warning, unless they are to serve as the reversed series.
SeriesPair join_series(std::span<const ImageHeader> series, bool takes_reversed, Job& job);

/// As `read_scan_header`, but of two DICOM series with opposite phase encodings it chooses one, as
/// `join_series` would, and leaves the other for the cleaning to find.
ImageHeader read_paired_header(const Path& path, std::optional<std::int64_t> series,
                               const Execution& execution);

/// One scan as users name it, by that header.
SeriesPair load_series_pair(const Path& path, std::optional<std::int64_t> series,
                            const GradientSource& gradients, const std::optional<Path>& reversed, Job& job);

}  // namespace tracta::mri

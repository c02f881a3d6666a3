// The series with the opposite phase encoding, from which a scan's distortion is found.
#pragma once

#include <optional>
#include <string>

#include "mri/pipeline/scan_input.hpp"

namespace tracta::mri {

struct ReversedSearch {
  /// On the scan's own grid, with its acquisition. Without a gradient table all its volumes are b=0.
  std::optional<Scan> scan;
  /// A whole sentence that names no folder, where there is no scan.
  std::string why_none;
};

/// Looks among the other series of a DICOM input, or in the scan's BIDS session, and takes only one that
/// surely belongs to it. `scan` has its acquisition. A fault in another file gives a reason, not an error.
ReversedSearch find_reversed_series(const Scan& scan, Job& job);

/// The one that a user names: any image, or DICOM. Its axes may be the scan's in another order, and are put
/// in the scan's; any other grid is refused. Its phase encoding is as its files say, and may be unknown or
/// not the opposite.
Scan load_reversed_series(const Path& path, const Scan& scan, Job& job);

}  // namespace tracta::mri

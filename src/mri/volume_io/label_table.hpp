#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/core/failure.hpp"

namespace tracta::mri {

/// The name of each label, from a table as people keep them: that of FreeSurfer, MRtrix3, FSL, ITK-SNAP or
/// Slicer, a BIDS .tsv, a spreadsheet's CSV, or `NUMBER NAME` a line. Titles and headers may come first.
std::map<std::int64_t, std::string> read_label_table(const Path& path);

}  // namespace tracta::mri

// The work of `dwi bundles`: adds bundles to a folder of results, and brings its verdict up to date.
#pragma once

#include "mri/pipeline/bundle_step.hpp"

namespace tracta::mri {

struct AddedBundles {
  BundleStep step;
  std::vector<Path> files;
  /// With the step's.
  Summary summary;
};

/// It commits its own files, since the folder's report.html and quality.json are revised without `force`,
/// which only earlier bundles need. `command` is shown in the report, and names no folder.
AddedBundles add_bundles(const Path& folder, const BundlePlan& plan, bool force, std::string_view command,
                         Job job);

}  // namespace tracta::mri

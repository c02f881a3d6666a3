// The maps from which bundles are found, out of a folder of results or a caller's images.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "mri/pipeline/bundle_step.hpp"
#include "mri/volume_io/image_header.hpp"

namespace tracta::mri {

/// The map of a name such as "fa", if there is one.
using MapFinder = std::function<std::optional<ImageHeader>(std::string_view name)>;

/// `place` is what messages call the maps together. It reads FODs only where the options need them.
BundleInput load_bundle_input(const MapFinder& find, const Path& place, const BundleOptions& options,
                              Job& job);
/// Of a folder that `run`, `dti run` or `dti fit` wrote.
BundleInput load_bundle_input(const Path& folder, const BundleOptions& options, Job& job);

void refuse_unless_results_folder(const Path& folder);

}  // namespace tracta::mri

// From a bundle of the atlas to that of a scan, with its status and its measures.
#pragma once

#include <span>

#include "mri/bundles/bundles.hpp"
#include "mri/bundles/search.hpp"
#include "mri/tracts/measures.hpp"

namespace tracta::mri {

/// `maps` start with FA. Without a search the bundle is missing, and has only what the atlas gives.
Bundle find_bundle(const WantedBundle& wanted, const PlacedAtlas& atlas, const BundleSearch* search,
                   std::span<const MapSampler> maps, const Host& host);

}  // namespace tracta::mri

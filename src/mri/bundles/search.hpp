// Tracks from seeds along a bundle of the atlas, and keeps the fibres that are like that bundle's.
#pragma once

#include <optional>
#include <vector>

#include "mri/bundles/matcher.hpp"
#include "mri/bundles/options.hpp"

namespace tracta::mri {

struct FoundFibres {
  /// Each runs as the model's do.
  FibreBatch fibres;
  /// For each, the part of the bundle's length that it stands for.
  std::vector<Stretch> stretches;
};

class BundleSearch {
 public:
  /// `field` holds tensors or FODs, as the algorithm needs, on the grid of the atlas's brain. `atlas` must
  /// outlive it.
  BundleSearch(const PlacedAtlas& atlas, const Image& field, const BundleOptions& options, const Host& host);

  /// `model` has telling fibres. The result does not depend on which other bundles are wanted. Any threads
  /// may call it at once.
  FoundFibres find(const WantedBundle& wanted, const BundleModel& model, const Host& host) const;

 private:
  const PlacedAtlas& atlas_;
  Image field_;
  BundleOptions options_;
  AtlasShapes rivals_;
  std::optional<FodTracker> on_fods_;
};

/// For a part of the host's work, which tells nothing of its progress.
Execution silent_execution(const Host& host);

}  // namespace tracta::mri

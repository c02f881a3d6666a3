// Tracks in and about a bundle of the atlas, and keeps the fibres that are most like that bundle's.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "mri/bundles/options.hpp"
#include "mri/bundles/placed_atlas.hpp"

namespace tracta::mri {

struct FoundFibres {
  /// Each runs as the model's do.
  FibreBatch fibres;
  /// For each, the part of the bundle's length that it stands for.
  std::vector<Stretch> stretches;
};

class BundleSearch {
 public:
  /// `field` holds tensors or FODs, as the algorithm needs. `atlas` must outlive it.
  BundleSearch(const PlacedAtlas& atlas, const Image& field, const BundleOptions& options, const Host& host);

  /// The result does not depend on which other bundles are wanted. Any threads may call it at once.
  FoundFibres find(const WantedBundle& wanted, const BundleModel& model, const Execution& execution) const;

 private:
  void track(std::vector<Point> seeds, double longest_mm, double shortest_mm, const FibreSink& sink,
             const Execution& execution) const;

  const PlacedAtlas& atlas_;
  BundleOptions options_;
  CpuBackend backend_;
  std::variant<Tracker, FodTracker> tracker_;
  /// Of the whole atlas, with the bundle of each.
  ShapeIndex shapes_;
  std::vector<std::size_t> bundle_of_shape_;
};

}  // namespace tracta::mri

// Tells whether a fibre belongs to a bundle of the atlas.
#pragma once

#include <optional>
#include <vector>

#include "mri/bundles/placed_atlas.hpp"

namespace tracta::mri {

/// The shapes of a whole atlas, among which a fibre may find a better match than the bundle that is sought.
struct AtlasShapes {
  AtlasShapes(const PlacedAtlas& atlas, CpuBackend backend);

  ShapeIndex index;
  std::vector<std::size_t> bundle_of_shape;
};

class BundleMatcher {
 public:
  /// The arguments must outlive it. `model` has telling fibres.
  BundleMatcher(const WantedBundle& wanted, const BundleModel& model, const AtlasShapes& rivals, double scale,
                CpuBackend backend);

  /// The nearest of the model's telling fibres, if a fibre of this shape is one of the bundle.
  std::optional<ShapeMatch> match(const Shape& shape, double length_mm) const;
  double least_length_mm() const;

 private:
  /// Where the bundle gathers at one end, as the optic radiation does in the thalamus: its fibres' ends
  /// there.
  std::vector<Point> gathered_ends(std::size_t node) const;
  bool reaches(const std::vector<Point>& ends, const Point& end) const;

  const WantedBundle& wanted_;
  const BundleModel& model_;
  const AtlasShapes& rivals_;
  double scale_;
  ShapeIndex own_;
  float tolerance_mm_;
  std::vector<Point> starts_, ends_;
};

}  // namespace tracta::mri

// An atlas's fibres, carried into one scan.
#pragma once

#include <optional>
#include <vector>

#include "mri/bundles/atlas.hpp"
#include "mri/bundles/shapes.hpp"
#include "mri/registration/transform.hpp"

namespace tracta::mri {

/// A part of a fibre, in shares of its length.
struct Stretch {
  double from = 0;
  double to = 1;
};

/// Fibres cut to their longest runs inside the brain. One that has no such run is left out.
struct CutFibres {
  FibreBatch fibres;
  std::vector<Shape> shapes;
  std::vector<Stretch> stretches;
};

/// The points p for which dot(normal, p) is at least `level`.
struct HalfSpace {
  Vec3 normal{};
  double level = 0;
};

/// What is looked for in the scan.
struct BundleModel {
  /// All run from the low end of the template's `axis`.
  FibreBatch whole;
  /// Those of which the cut to the brain took only ends, and so little that the rest still tells its bundle.
  /// What a hole in the brain leaves of a fibre does not.
  CutFibres telling;
  /// Of each telling fibre.
  std::vector<double> lengths_mm;
  double median_length_mm = 0;
  std::size_t axis = 0;
  /// For a bundle that runs out of the bottom of the atlas, as the corticospinal tract does: what lies above.
  std::optional<HalfSpace> above_floor;
};

class PlacedAtlas {
 public:
  /// `to_scan` has the template as its moving image. `brain` is where the scan has tensors. All three must
  /// outlive it.
  PlacedAtlas(const Atlas& atlas, const Transform& to_scan, const Mask& brain, const Host& host);

  const Mask& brain() const { return brain_; }
  /// The scan's lengths over the template's.
  double size_ratio() const { return size_ratio_; }
  /// What a length that suits a human template becomes in this scan.
  double scale() const { return template_scale_ * size_ratio_; }
  /// For each of the atlas's bundles.
  const std::vector<CutFibres>& bundles() const { return bundles_; }

  BundleModel model(const WantedBundle& wanted) const;

 private:
  enum class Kept { all, telling };

  FibreBatch carried(FibreBatch fibres) const;
  CutFibres cut_to_brain(const FibreBatch& fibres, Kept kept) const;
  std::optional<HalfSpace> floor_of(const FibreBatch& fibres) const;

  const Transform& to_scan_;
  const Mask& brain_;
  double size_ratio_;
  double template_scale_;
  /// The atlas's bundles in the template's space, in even steps, and the lowest z of them all.
  std::vector<FibreBatch> evened_;
  double floor_z_;
  std::vector<CutFibres> bundles_;
};

/// For each point, whether its voxel is in the mask.
std::vector<std::uint8_t> points_inside(const Mask& mask, std::span<const Point> points);

/// The longest run of flags that are set.
std::span<const std::uint8_t> longest_run(std::span<const std::uint8_t> flags);

}  // namespace tracta::mri

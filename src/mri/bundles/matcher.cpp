#include "mri/bundles/matcher.hpp"

#include <algorithm>

#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

// Lengths are in a brain of a human template's size, which is about a tenth larger than an adult's.
constexpr double kShapeToleranceMm = 9;
/// Any scrap of a fibre lies within 9 mm of a short bundle, so its tolerance is this share of its length.
constexpr double kShapeToleranceShare = 1.0 / 6;
/// Of the length of the atlas's nearest fibre, and of its bundle's median one, since an atlas has scraps too.
/// Noise alone gives shorter fibres.
constexpr double kLeastLengthShare = 0.6;
/// Bundles that share a course, as those of the internal capsule do, lie closer together than a scan can
/// tell. So another bundle takes a fibre only if it is clearly nearer.
constexpr float kRivalShare = 0.7F;
/// The mean distance of a gathered end's points from their centre, and how near a fibre must end to one.
constexpr double kGatheredEndMm = 6.5;
constexpr double kEndReachMm = 10;
/// Such a bundle is narrow. Further off, fibres on the other side of the ventricle pass for the optic
/// radiation.
constexpr double kGatheredToleranceMm = 6.5;

std::vector<Shape> shapes_of_atlas(const PlacedAtlas& atlas) {
  std::vector<Shape> shapes;
  for (const CutFibres& bundle : atlas.bundles())
    shapes.insert(shapes.end(), bundle.shapes.begin(), bundle.shapes.end());
  return shapes;
}

}  // namespace

AtlasShapes::AtlasShapes(const PlacedAtlas& atlas, CpuBackend backend)
    : index(shapes_of_atlas(atlas), backend) {
  for (std::size_t bundle = 0; bundle < atlas.bundles().size(); ++bundle)
    bundle_of_shape.insert(bundle_of_shape.end(), atlas.bundles()[bundle].shapes.size(), bundle);
}

BundleMatcher::BundleMatcher(const WantedBundle& wanted, const BundleModel& model, const AtlasShapes& rivals,
                             double scale, CpuBackend backend)
    : wanted_(wanted),
      model_(model),
      rivals_(rivals),
      scale_(scale),
      own_(model.telling.shapes, backend),
      tolerance_mm_(static_cast<float>(
          std::min(kShapeToleranceMm * scale, kShapeToleranceShare * model.median_length_mm))),
      starts_(gathered_ends(0)),
      ends_(gathered_ends(kShapeNodes - 1)) {
  if (!starts_.empty() || !ends_.empty())
    tolerance_mm_ = std::min(tolerance_mm_, static_cast<float>(kGatheredToleranceMm * scale));
}

std::vector<Point> BundleMatcher::gathered_ends(std::size_t node) const {
  std::vector<Point> ends;
  Vec3 sum{};
  for (const Shape& shape : model_.telling.shapes) sum = sum + to_vec3(ends.emplace_back(shape[node]));
  const auto count = static_cast<double>(ends.size());
  double distances = 0;
  for (const Point& end : ends) distances += norm(to_vec3(end) - 1 / count * sum);
  if (distances > kGatheredEndMm * scale_ * count) return {};
  return ends;
}

bool BundleMatcher::reaches(const std::vector<Point>& ends, const Point& end) const {
  const double reach = kEndReachMm * scale_;
  return ends.empty() || std::ranges::any_of(ends, [&](const Point& other) {
           const Vec3 gap = to_vec3(other) - to_vec3(end);
           return dot(gap, gap) <= reach * reach;
         });
}

double BundleMatcher::least_length_mm() const { return kLeastLengthShare * model_.median_length_mm; }

std::optional<ShapeMatch> BundleMatcher::match(const Shape& shape, double length_mm) const {
  if (length_mm < least_length_mm()) return std::nullopt;
  const auto nearest = own_.nearest(shape, tolerance_mm_);
  if (!nearest || length_mm < kLeastLengthShare * model_.lengths_mm[nearest->index] ||
      !reaches(nearest->is_reversed ? ends_ : starts_, shape.front()) ||
      !reaches(nearest->is_reversed ? starts_ : ends_, shape.back()))
    return std::nullopt;
  const auto rival = rivals_.index.nearest(shape, kRivalShare * nearest->distance);
  const bool is_taken =
      rival && std::ranges::count(wanted_.parts, rivals_.bundle_of_shape[rival->index]) == 0;
  return is_taken ? std::nullopt : nearest;
}

}  // namespace tracta::mri

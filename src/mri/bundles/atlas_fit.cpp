#include "mri/bundles/atlas_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/bundles/course.hpp"
#include "mri/tracking/gradient_variants.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume/voxel_lookup.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kFewestJudgedVoxels = 20;
constexpr std::size_t kMostJudgedVoxels = 4000;

struct CrossedVoxel {
  std::size_t index = 0;
  /// The sum of the dyads of the fibres' directions.
  Tensor scatter{};
};

struct DirectionPair {
  Vec3 of_atlas, of_scan;
};

std::vector<CrossedVoxel> crossed_voxels(const PlacedAtlas& atlas) {
  const Grid& grid = atlas.brain().grid;
  std::vector<CrossedVoxel> crossed;
  std::vector<std::int32_t> place_of_voxel(grid.voxel_count(), kNoVoxel), voxels;
  for (const CutFibres& bundle : atlas.bundles()) {
    const FibreBatch& fibres = bundle.fibres;
    voxels.resize(fibres.points.size());
    nearest_voxels(grid, inverse(grid.voxel_to_world), fibres.points, voxels.data());
    for (std::size_t fibre = 0; fibre < fibres.size(); ++fibre) {
      for (std::size_t i = fibres.offsets[fibre] + 1; i + 1 < fibres.offsets[fibre + 1]; ++i) {
        std::int32_t& place = place_of_voxel[voxels[i]];
        if (place == kNoVoxel) {
          place = static_cast<std::int32_t>(crossed.size());
          crossed.push_back({static_cast<std::size_t>(voxels[i])});
        }
        const Tensor dyad =
            dyad_of(normalised(to_vec3(fibres.points[i + 1]) - to_vec3(fibres.points[i - 1])));
        Tensor& scatter = crossed[place].scatter;
        std::ranges::transform(scatter, dyad, scatter.begin(), std::plus());
      }
    }
  }
  return crossed;
}

std::vector<DirectionPair> direction_pairs(const PlacedAtlas& atlas, const Image& fa, const Image& v1) {
  std::vector<CrossedVoxel> voxels = crossed_voxels(atlas);
  const std::span<const float> anisotropy = float_samples(fa), directions = float_samples(v1);
  std::ranges::stable_sort(voxels, std::greater(),
                           [&](const CrossedVoxel& voxel) { return anisotropy[voxel.index]; });
  const std::size_t half = voxels.size() / 2, count = std::min(half, kMostJudgedVoxels),
                    volume = anisotropy.size();
  std::vector<DirectionPair> pairs;
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [index, scatter] = voxels[i * half / count];
    const Vec3 direction{directions[index], directions[volume + index], directions[2 * volume + index]};
    if (is_finite(direction)) pairs.push_back({eigen_system(scatter).vectors[0], normalised(direction)});
  }
  return pairs;
}

double median_angle_deg(std::span<const DirectionPair> pairs, const Mat3& change) {
  std::vector<double> cosines;
  for (const auto& [of_atlas, of_scan] : pairs) cosines.push_back(std::abs(dot(of_atlas, change * of_scan)));
  return std::acos(std::min(median_of(std::move(cosines)), 1.0)) * 180 / std::numbers::pi;
}

}  // namespace

AtlasFit judge_atlas_fit(const PlacedAtlas& atlas, const Image& fa, const Image& v1) {
  AtlasFit fit{.size_ratio = atlas.size_ratio()};
  const std::vector<DirectionPair> pairs = direction_pairs(atlas, fa, v1);
  if (pairs.size() >= kFewestJudgedVoxels) fit.angle_deg = median_angle_deg(pairs, kIdentity);
  if (!(atlas.size_ratio() >= kLeastAtlasSizeRatio && atlas.size_ratio() <= kMostAtlasSizeRatio)) {
    fit.verdict = AtlasVerdict::wrong_size;
    return fit;
  }
  if (!fit.angle_deg) return fit;
  if (*fit.angle_deg <= kMostAtlasAngleDeg) fit.verdict = AtlasVerdict::fits;
  if (*fit.angle_deg <= kDoubtfulAtlasAngleDeg) return fit;
  // A flip or a swap of the gradients does the same to every V1.
  for (const GradientVariant& variant :
       gradient_variants(with_unit_columns(fa.grid.voxel_to_world.linear), fa.grid)) {
    if (median_angle_deg(pairs, variant.world_change) <=
        std::min(kDoubtfulAtlasAngleDeg, *fit.angle_deg * 2 / 3))
      fit.verdict = AtlasVerdict::wrong_gradients;
  }
  return fit;
}

}  // namespace tracta::mri

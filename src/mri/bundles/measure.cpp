#include "mri/bundles/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/tracts/batch_source.hpp"
#include "mri/tracts/density.hpp"
#include "mri/tracts/resampler.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

constexpr std::array<std::array<std::string_view, 2>, 3> kAxisEnds{
    {{"left", "right"}, {"posterior", "anterior"}, {"inferior", "superior"}}};

/// With fewer of the atlas's fibres whole in the brain, whatever was found would be another thing.
constexpr double kLeastTellingFibres = 1.0 / 3;
constexpr double kNearlyAllFibres = 0.8;
/// A fibre that lacks no more of an end has only met the cortex a little early.
constexpr double kNegligibleCut = 0.1;

/// Over the points in the brain, or where it has none, over those in the image.
double mean_along_atlas(const FibreBatch& fibres, const Mask& brain, const MapSampler& map,
                        CpuBackend backend) {
  std::vector<float> values(fibres.points.size());
  map.sample(fibres.points, values.data(), backend);
  const std::vector<std::uint8_t> inside = points_inside(brain, fibres.points);
  if (std::ranges::count(inside, 1) > 0) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = inside[i] != 0 ? values[i] : NAN;
  }
  return finite_moments(values, backend).mean();
}

/// The nodes that the bundle's fibres span. The same node then lies at the same place in every scan, even in
/// one that cuts the bundle short.
std::pair<std::size_t, std::size_t> first_and_count_of_nodes(std::span<const Stretch> stretches) {
  std::vector<double> starts, ends;
  for (const auto& [from, to] : stretches) {
    starts.push_back(from);
    ends.push_back(1 - to);
  }
  const auto nodes_cut = [](std::vector<double> shares) {
    const double share = median_of(std::move(shares));
    return static_cast<std::size_t>(share > kNegligibleCut ? std::lround(share * (kBundleProfileNodes - 1))
                                                           : 0);
  };
  const std::size_t first = nodes_cut(std::move(starts));
  return {first, kBundleProfileNodes - first - nodes_cut(std::move(ends))};
}

void add_profiles(Bundle& bundle, std::span<const Stretch> stretches, std::span<const MapSampler> maps,
                  CpuBackend backend) {
  const auto [first, count] = first_and_count_of_nodes(stretches);
  if (count < kBundleProfileNodes)
    bundle.note = fmt::format("The scan holds only {}% of its length.", 100 * count / kBundleProfileNodes);
  // Indexed [node][fibre].
  const std::size_t fibres = bundle.fibres.size();
  std::vector<Point> points(count * fibres), nodes(count);
  Resampler resampler;
  for (std::size_t fibre = 0; fibre < fibres; ++fibre) {
    resampler.measure(bundle.fibres.fibre(fibre));
    resampler.place(nodes);
    for (std::size_t node = 0; node < count; ++node) points[node * fibres + fibre] = nodes[node];
  }
  std::vector<float> values(fibres);
  bundle.profiles.assign(maps.size(), std::vector<Moments>(kBundleProfileNodes));
  for (std::size_t node = 0; node < count; ++node) {
    for (std::size_t map = 0; map < maps.size(); ++map) {
      maps[map].sample(std::span(points).subspan(node * fibres, fibres), values.data(), backend);
      bundle.profiles[map][first + node] = finite_moments(values, backend);
    }
  }
}

void add_means(Bundle& bundle, std::span<const MapSampler> maps, const Grid& grid, const Execution& execution,
               CpuBackend backend) {
  const FibreBatch& fibres = bundle.fibres;
  Moments lengths;
  for (std::size_t i = 0; i < fibres.size(); ++i) lengths.add(fibre_length(fibres.fibre(i), backend));
  bundle.mean_length_mm = lengths.mean();
  const std::size_t voxels =
      count_inside(nonzero_mask(map_density(source_of_batch(fibres), grid, execution).image));
  bundle.volume_ml = static_cast<double>(voxels) * std::abs(determinant(grid.voxel_to_world.linear)) / 1000;
  std::vector<float> values(fibres.points.size());
  for (const MapSampler& map : maps) {
    map.sample(fibres.points, values.data(), backend);
    bundle.means.push_back(finite_moments(values, backend).mean());
  }
}

}  // namespace

Bundle find_bundle(const WantedBundle& wanted, const PlacedAtlas& atlas, const BundleSearch* search,
                   std::span<const MapSampler> maps, const Host& host) {
  const BundleModel model = atlas.model(wanted);
  Bundle bundle{.name = wanted.name,
                .atlas_fibres = model.whole,
                .starts_at = std::string(kAxisEnds[model.axis][0]),
                .ends_at = std::string(kAxisEnds[model.axis][1]),
                .atlas_fa = mean_along_atlas(model.whole, atlas.brain(), maps.front(), host.backend)};
  if (search == nullptr) return bundle;
  const double telling_share = static_cast<double>(model.telling.fibres.size()) /
                               std::max(static_cast<double>(model.whole.size()), 1.0);
  if (telling_share < kLeastTellingFibres) {
    bundle.note = model.whole.size() == 0 ? "The atlas has no fibre for it."
                                          : "Too much of its course lies outside the scan or its mask.";
    return bundle;
  }
  FoundFibres found = search->find(wanted, model, host);
  bundle.fibres = std::move(found.fibres);
  if (bundle.fibres.size() == 0) {
    bundle.note = "No fibre follows its course.";
  } else if (bundle.fibres.size() < kFewestBundleFibres) {
    bundle.status = BundleStatus::sparse;
    bundle.note = "Too few fibres follow its course to be measured.";
  } else {
    bundle.status = BundleStatus::found;
    add_means(bundle, maps, atlas.brain().grid, silent_execution(host), host.backend);
    add_profiles(bundle, found.stretches, maps, host.backend);
    if (bundle.note.empty() && telling_share < kNearlyAllFibres)
      bundle.note = fmt::format("The scan holds the courses of only {:.0f}% of the atlas's fibres.",
                                100 * telling_share);
  }
  return bundle;
}

}  // namespace tracta::mri

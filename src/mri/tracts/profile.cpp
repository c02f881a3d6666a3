#include "mri/tracts/profile.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/math/algebra.hpp"
#include "mri/tracts/batch_source.hpp"
#include "mri/tracts/resampler.hpp"

namespace tracta::mri {
namespace {

// A fibre's heading is the chords between its nodes that mirror one another, the end-to-end chord first.
// Turning the fibre negates it, so the headings' first principal axis is the bundle's direction, whatever
// the order and the directions in which the fibres were saved. The inner chords settle a curled bundle
// whose ends lie close together.
constexpr std::size_t kHeadingNodes = 8;
constexpr std::size_t kHeadingSize = kHeadingNodes / 2 * 3;
using Heading = std::array<double, kHeadingSize>;
using HeadingScatter = std::array<Heading, kHeadingSize>;

Heading heading_of(const Resampler& fibre) {
  std::array<Point, kHeadingNodes> nodes{};
  fibre.place(nodes);
  Heading heading{};
  for (std::size_t i = 0; i < kHeadingNodes / 2; ++i) {
    std::ranges::copy(to_vec3(nodes[kHeadingNodes - 1 - i]) - to_vec3(nodes[i]), &heading[3 * i]);
  }
  return heading;
}

double agreement(const Heading& a, const Heading& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Squaring the matrix again and again leaves only its first principal axis, in every row.
Heading principal_heading(HeadingScatter scatter) {
  const auto longest_row = [&] {
    return *std::ranges::max_element(scatter, {}, [](const Heading& row) { return agreement(row, row); });
  };
  for (int round = 0; round < 30; ++round) {
    const double scale = agreement(longest_row(), longest_row());
    if (scale == 0) break;
    const HeadingScatter before = scatter;
    for (std::size_t row = 0; row < kHeadingSize; ++row) {
      for (std::size_t other = 0; other < kHeadingSize; ++other)
        scatter[row][other] = agreement(before[row], before[other]) / scale;
    }
  }
  return longest_row();
}

Heading find_heading(const FibreSource& source, const Execution& execution) {
  const auto scatter_batch = [](const FibreBatch& batch, HeadingScatter& scatter) {
    scatter = {};
    Resampler resampler;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (!resampler.measure(batch.fibre(i))) continue;
      const Heading heading = heading_of(resampler);
      for (std::size_t row = 0; row < kHeadingSize; ++row) {
        for (std::size_t other = 0; other < kHeadingSize; ++other)
          scatter[row][other] += heading[row] * heading[other];
      }
    }
  };
  HeadingScatter total{};
  reduce_batches<HeadingScatter>(
      source, execution, scatter_batch, [&](const FibreBatch&, const HeadingScatter& share) {
        for (std::size_t row = 0; row < kHeadingSize; ++row)
          std::ranges::transform(total[row], share[row], total[row].begin(), std::plus());
      });
  return principal_heading(total);
}

/// On a diagonal the earlier axis wins, so that rounding does not decide.
std::size_t main_axis(const Heading& heading) {
  std::size_t axis = 0;
  for (const std::size_t other : {1, 2}) {
    if (std::abs(heading[other]) > 1.001 * std::abs(heading[axis])) axis = other;
  }
  return axis;
}

}  // namespace

std::size_t orient_fibres(FibreBatch& bundle) {
  const Heading heading = find_heading(source_of_batch(bundle), {.threads = 1});
  const std::size_t axis = main_axis(heading);
  Resampler resampler;
  for (std::size_t i = 0; i < bundle.size(); ++i) {
    if (resampler.measure(bundle.fibre(i)) && heading[axis] * agreement(heading_of(resampler), heading) < 0)
      std::reverse(bundle.points.data() + bundle.offsets[i], bundle.points.data() + bundle.offsets[i + 1]);
  }
  return axis;
}

BundleProfile profile_bundle(const std::function<FibreSource()>& open_source,
                             std::span<const MapSampler> maps, std::size_t nodes,
                             const Execution& execution) {
  const CpuBackend backend = choose_cpu_backend(execution);
  const Heading heading = find_heading(open_source(), execution);
  const BundleProfile empty{.maps = {maps.size(), std::vector<WeightedMoments>(nodes)},
                            .axis = main_axis(heading)};
  const double sense = heading[empty.axis] < 0 ? -1 : 1;

  const auto sample_batch = [&](const FibreBatch& batch, BundleProfile& share) {
    share = empty;
    Resampler resampler;
    std::vector<Point> points(nodes);
    std::vector<float> values(nodes);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (!resampler.measure(batch.fibre(i))) continue;
      ++share.fibres;
      resampler.place(points);
      if (sense * agreement(heading_of(resampler), heading) < 0) std::ranges::reverse(points);
      for (std::size_t map = 0; map < maps.size(); ++map) {
        maps[map].sample(points, values.data(), backend);
        for (std::size_t node = 0; node < nodes; ++node) {
          if (std::isfinite(values[node])) share.maps[map][node].add(values[node], batch.weight(i));
        }
      }
    }
  };
  BundleProfile profile = empty;
  reduce_batches<BundleProfile>(open_source(), execution, sample_batch,
                                [&](const FibreBatch& batch, const BundleProfile& share) {
                                  profile.fibres += share.fibres;
                                  profile.fibres_without_length += batch.size() - share.fibres;
                                  for (std::size_t map = 0; map < maps.size(); ++map) {
                                    for (std::size_t node = 0; node < nodes; ++node)
                                      profile.maps[map][node].add(share.maps[map][node]);
                                  }
                                });
  return profile;
}

}  // namespace tracta::mri

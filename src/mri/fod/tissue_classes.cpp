#include "mri/fod/tissue_classes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/math/statistics.hpp"
#include "mri/volume/morphology.hpp"

namespace tracta::mri {
namespace {

std::vector<double> values_at(std::span<const float> values, const Voxels& voxels) {
  std::vector<double> picked;
  picked.reserve(voxels.size());
  for (const std::size_t voxel : voxels) picked.push_back(values[voxel]);
  return picked;
}

struct Parts {
  Voxels low;
  Voxels high;
};

Parts split_above(double threshold, std::span<const float> values, const Voxels& voxels) {
  Parts parts;
  for (const std::size_t voxel : voxels)
    (values[voxel] > threshold ? parts.high : parts.low).push_back(voxel);
  return parts;
}

/// At the threshold whose mask correlates best with the values (Ridgway and others, 2009). Values that are
/// all alike are `low`.
Parts split_in_two(std::span<const float> values, const Voxels& voxels) {
  std::vector<double> sorted = values_at(values, voxels);
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(sorted.size());
  const double mean = std::accumulate(sorted.begin(), sorted.end(), 0.0) / std::max(count, 1.0);
  double threshold = INFINITY;
  double best = 0;
  double shortfall = 0;
  for (std::size_t below = 1; below < sorted.size(); ++below) {
    shortfall += mean - sorted[below - 1];
    const double score =
        shortfall * shortfall / (static_cast<double>(below) * (count - static_cast<double>(below)));
    if (sorted[below] == sorted[below - 1] || score <= best) continue;
    best = score;
    threshold = sorted[below - 1];
  }
  return split_above(threshold, values, voxels);
}

Voxels joined(Voxels first, const Voxels& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

double median_at(std::span<const float> values, const Voxels& voxels) {
  return voxels.empty() ? 0 : median_of(values_at(values, voxels));
}

Mask inner_brain(const Mask& brain) {
  constexpr std::size_t kRim = 3;
  constexpr std::size_t kThinnestEroded = 4 * kRim;
  const std::array<std::size_t, 3> size = brain.grid.size;
  const std::array erodes{size[0] >= kThinnestEroded, size[1] >= kThinnestEroded, size[2] >= kThinnestEroded};
  Mask inner = brain;
  for (std::size_t round = 0; round < kRim; ++round) inner = eroded(inner, erodes);
  const auto is_rim = [&](std::size_t axis, std::size_t index) {
    return erodes.at(axis) && (index < kRim || index + kRim >= size.at(axis));
  };
  for (std::size_t row = 0; row < size[1] * size[2]; ++row) {
    const bool is_outer = is_rim(1, row % size[1]) || is_rim(2, row / size[1]);
    const std::size_t cleared = is_outer ? size[0] : erodes[0] ? kRim : 0;
    const std::span<std::uint8_t> voxels = std::span(inner.inside).subspan(row * size[0], size[0]);
    std::ranges::fill(voxels.first(cleared), 0);
    std::ranges::fill(voxels.last(cleared), 0);
  }
  return inner;
}

TissueClasses classify_tissues(std::span<const float> decay, std::span<const float> fa) {
  constexpr double kLeastWhiteFa = 0.2;
  // Two standard deviations, in median absolute deviations.
  constexpr double kOutlierSpread = 2 * 1.4826;
  Voxels usable;
  for (std::size_t voxel = 0; voxel < decay.size(); ++voxel) {
    if (decay[voxel] > 0) usable.push_back(voxel);
  }
  const auto [isotropic, crude_white] = split_above(kLeastWhiteFa, fa, usable);
  const auto [crude_grey, crude_csf] = split_in_two(decay, isotropic);

  const double white_median = median_at(decay, crude_white);
  std::vector<double> deviations = values_at(decay, crude_white);
  for (double& value : deviations) value = std::abs(value - white_median);
  const double spread = deviations.empty() ? 0 : median_of(std::move(deviations));
  auto [white, outliers] = split_above(white_median + kOutlierSpread * spread, decay, crude_white);

  const auto [slower, faster] = split_above(median_at(decay, crude_grey), decay, crude_grey);
  const auto high_or_all = [&](const Voxels& voxels) {
    Parts parts = split_in_two(decay, voxels);
    return std::move(parts.high.empty() ? parts.low : parts.high);
  };
  TissueClasses classes{std::move(white), joined(high_or_all(slower), split_in_two(decay, faster).low)};
  // Noise gives CSF an FA at high b, so some of it was taken for white matter.
  if (!crude_csf.empty())
    classes.csf = high_or_all(
        joined(crude_csf, split_above(std::ranges::min(values_at(decay, crude_csf)), decay, outliers).high));
  return classes;
}

}  // namespace tracta::mri

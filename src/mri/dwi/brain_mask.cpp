#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/morphology.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {
namespace {

/// Volume 0 is the mean of the least weighted volumes, and volume 1 the mean of the rest.
FloatImage mean_images(const Dwi& dwi, const Execution& execution) {
  double lowest_b = INFINITY;
  for (const Gradient& gradient : dwi.gradients) {
    if (is_informative(gradient)) lowest_b = std::min(lowest_b, gradient.b);
  }
  const double unweighted_b = lowest_b <= kMaxUnweightedB ? kMaxUnweightedB : lowest_b + kMaxUnweightedB;
  std::array<std::vector<std::size_t>, 2> groups;
  for (std::size_t volume = 0; volume < dwi.gradients.size(); ++volume) {
    if (is_informative(dwi.gradients[volume]))
      groups[dwi.gradients[volume].b > unweighted_b ? 1 : 0].push_back(volume);
  }

  constexpr std::size_t kRun = 4096;
  const std::size_t voxels = dwi.image.grid.voxel_count();
  FloatImage means(dwi.image.grid, 2);
  Progress progress(execution, "Masking", voxels);
  parallel_for(thread_count(execution), divided_upwards(voxels, kRun), [&](std::size_t run, unsigned) {
    const std::size_t count = std::min(kRun, voxels - run * kRun);
    std::array<float, kRun> samples{};
    for (std::size_t group = 0; group < groups.size(); ++group) {
      float* const mean = &means.volume(group)[run * kRun];
      for (const std::size_t volume : groups[group]) {
        const float share = 1.0F / static_cast<float>(groups[group].size());
        read_samples(dwi.image, volume * voxels + run * kRun, std::span(samples).first(count));
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) {
          const float sample = samples[i];
          const float positive = sample > 0 ? sample : 0;
          mean[i] += share * (positive < 1e37F ? positive : 0);
        }
      }
    }
    progress.advance(count);
  });
  return means;
}

/// The level that best parts the values into a dark and a bright class (Otsu, 1979).
float otsu_threshold(std::span<const float> values) {
  // The histogram ends below the brightest thousandth, so that a few spikes cannot squeeze it.
  std::vector<float> some;
  for (std::size_t i = 0; i < values.size(); i += values.size() / 20'000 | 1) {
    if (values[i] > 0) some.push_back(values[i]);
  }
  if (some.empty()) return 0;
  const auto bright = some.end() - 1 - std::ssize(some) / 1000;
  std::ranges::nth_element(some, bright);
  constexpr std::size_t kBins = 256;
  const float width = std::max(*bright / kBins, std::numeric_limits<float>::min());

  std::array<double, kBins> counts{};
  for (const float value : some) ++counts[static_cast<std::size_t>(std::min(value / width, kBins - 1.0F))];
  const std::size_t sampled = (values.size() - 1) / (values.size() / 20'000 | 1) + 1;
  counts[0] += static_cast<double>(sampled - some.size());
  double total_sum = 0;
  for (std::size_t bin = 0; bin < kBins; ++bin) total_sum += static_cast<double>(bin) * counts[bin];

  double dark = 0;
  double dark_sum = 0;
  double best_separation = 0;
  std::size_t first_best = 0;
  std::size_t last_best = 0;
  for (std::size_t bin = 0; bin + 1 < kBins; ++bin) {
    dark += counts[bin];
    dark_sum += static_cast<double>(bin) * counts[bin];
    const double light = static_cast<double>(sampled) - dark;
    if (dark == 0 || light == 0) continue;
    const double separation = dark * light * std::pow((total_sum - dark_sum) / light - dark_sum / dark, 2);
    if (separation > best_separation) first_best = bin + 1;
    if (separation >= best_separation) last_best = bin + 1;
    best_separation = std::max(best_separation, separation);
  }
  // Where the classes lie apart, the middle of the gap.
  return width * static_cast<float>(first_best + last_best) / 2;
}

/// In a crop or a phantom that fills its grid, the dark class is tissue too.
bool has_background(const Mask& bright, std::span<const float> unweighted) {
  std::array<double, 2> sums{};
  std::array<double, 2> counts{};
  for (std::size_t i = 0; i < unweighted.size(); i += unweighted.size() / 20'000 | 1) {
    sums[bright.inside[i]] += unweighted[i];
    ++counts[bright.inside[i]];
  }
  return sums[0] * counts[1] < 0.4 * sums[1] * counts[0];
}

}  // namespace

}  // namespace tracta::mri

namespace tracta {

Mask brain_mask(const Dwi& dwi, const Execution& execution) {
  mri::validate_dwi(dwi);
  const mri::FloatImage means = mri::mean_images(dwi, execution);
  const std::span<const float> unweighted = means.volume(0);
  const std::span<const float> weighted = means.volume(1);
  // Fluid is bright without weighting, and white matter with it.
  const float unweighted_level = mri::otsu_threshold(unweighted);
  const float weighted_level = 0.75F * mri::otsu_threshold(weighted);
  Mask head{dwi.image.grid, std::vector<std::uint8_t>(unweighted.size())};
  std::uint8_t* const inside = head.inside.data();
#pragma omp simd
  for (std::size_t i = 0; i < unweighted.size(); ++i) {
    inside[i] = static_cast<std::uint8_t>((unweighted[i] > unweighted_level ? 1 : 0) |
                                          (weighted[i] > weighted_level ? 1 : 0));
  }
  if (!mri::has_background(head, unweighted)) return mri::nonzero_mask(means.image);

  const Mask smooth = mri::with_holes_filled(mri::majority(head));
  // Eroding cuts the thin bridges to the eyes and the scalp.
  Mask brain = mri::largest_component(mri::eroded(mri::eroded(smooth)));
  if (mri::count_inside(brain) == 0) return head;
  for (int round = 0; round < 3; ++round) {
    brain = mri::dilated(brain);
    std::ranges::transform(brain.inside, smooth.inside, brain.inside.begin(), std::bit_and{});
  }
  return mri::with_holes_filled(std::move(brain));
}

}  // namespace tracta

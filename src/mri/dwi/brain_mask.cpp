// Finds the brain by its brightness relative to the coil's shading, which is fitted to the brain in turn.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/dwi/shading.hpp"
#include "mri/volume/lattice.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/morphology.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {
namespace {

/// Shares of the brain's usual brightness at a place. Brain tissue passes the first with weighting, which
/// fluid and muscle do not, and the second without, which fat and noise do not. Fluid passes the third.
constexpr float kTissueWeighted = 0.4F;
constexpr float kTissueUnweighted = 0.3F;
constexpr float kFluidUnweighted = 0.9F;
/// Tissue keeps at least this share of what the brain usually keeps under weighting. An eye keeps far less.
constexpr float kTissueKeeps = 0.4F;
/// A slab can cut a lobe off from the rest. A part counts as brain from this share of the largest one's
/// tissue.
constexpr double kLeastPart = 0.01;
/// The same where fluid counts too, which an eye must not reach even on a slab.
constexpr double kLeastBulk = 0.25;

/// Volume 0 is the mean of the least weighted volumes, and volume 1 the mean of the rest, if there are any.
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

  if (groups[1].empty()) groups[1] = groups[0];

  constexpr std::size_t kRun = 4096;
  constexpr auto kHugeBits = std::bit_cast<std::uint32_t>(1e37F);
  const std::size_t voxels = dwi.image.grid.voxel_count();
  FloatImage means(dwi.image.grid, 2);
  Progress progress(execution, "Masking", voxels);
  parallel_for(thread_count(execution), divided_upwards(voxels, kRun), [&](std::size_t run, unsigned) {
    const std::size_t count = std::min(kRun, voxels - run * kRun);
    std::array<float, kRun> samples{};
    const float* const sample = samples.data();
    for (std::size_t group = 0; group < groups.size(); ++group) {
      float* const mean = &means.volume(group)[run * kRun];
      for (const std::size_t volume : groups[group]) {
        const float share = 1.0F / static_cast<float>(groups[group].size());
        read_samples(dwi.image, volume * voxels + run * kRun, std::span(samples).first(count));
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) {
          // As bits, whatever is negative, huge or NaN fails one comparison, which compiles to vectors.
          const auto bits = std::bit_cast<std::uint32_t>(sample[i]);
          mean[i] += share * std::bit_cast<float>(bits < kHugeBits ? bits : 0);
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
  std::ranges::copy_if(values, std::back_inserter(some), [](float value) { return value > 0; });
  if (some.empty()) return 0;
  const auto bright = some.end() - 1 - std::ssize(some) / 1000;
  std::ranges::nth_element(some, bright);
  constexpr std::size_t kBins = 256;
  const float width = std::max(*bright / kBins, std::numeric_limits<float>::min());

  std::array<double, kBins> counts{};
  for (const float value : some) ++counts[static_cast<std::size_t>(std::min(value / width, kBins - 1.0F))];
  counts[0] += static_cast<double>(values.size() - some.size());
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
    const double light = static_cast<double>(values.size()) - dark;
    if (dark == 0 || light == 0) continue;
    const double separation = dark * light * std::pow((total_sum - dark_sum) / light - dark_sum / dark, 2);
    if (separation > best_separation) first_best = bin + 1;
    if (separation >= best_separation) last_best = bin + 1;
    best_separation = std::max(best_separation, separation);
  }
  // Where the classes lie apart, the middle of the gap.
  return width * static_cast<float>(first_best + last_best) / 2;
}

/// The two means side by side.
struct Means {
  explicit Means(const Image& means)
      : image(means),
        unweighted(float_samples(means).first(means.grid.voxel_count())),
        weighted(float_samples(means).last(means.grid.voxel_count())) {}

  Image image;
  std::span<const float> unweighted;
  std::span<const float> weighted;
};

/// At most 24 voxels along each axis, which is plenty for a smooth shading.
Means thinned(const Image& means) {
  Lattice lattice;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    lattice.stride[axis] = divided_upwards(means.grid.size[axis], std::size_t{24});
    lattice.size[axis] = divided_upwards(means.grid.size[axis], lattice.stride[axis]);
  }
  return Means(sampled_on(lattice, means));
}

template <class Test>
Mask voxels_where(const Grid& grid, Test test) {
  Mask mask{grid, std::vector<std::uint8_t>(grid.voxel_count())};
  std::uint8_t* const inside = mask.inside.data();
  const std::size_t voxels = mask.inside.size();
#pragma omp simd
  for (std::size_t i = 0; i < voxels; ++i) inside[i] = static_cast<std::uint8_t>(test(i));
  return mask;
}

/// A first guess, by one threshold. Fluid is bright without weighting and tissue with it, so the geometric
/// mean of the two images is about even across both.
Mask bright_voxels(const Means& means) {
  std::vector<float> blend(means.weighted.size());
  for (std::size_t i = 0; i < blend.size(); ++i)
    blend[i] = std::sqrt(means.unweighted[i]) * std::sqrt(means.weighted[i]);
  const float level = 0.75F * otsu_threshold(blend);
  return voxels_where(means.image.grid, [&](std::size_t i) { return blend[i] > level; });
}

/// What the weighted mean holds where there is no signal. Nothing for a crop or a phantom that fills its
/// grid, whose darker voxels are tissue too: either they are not much darker, or only beside fluid.
std::optional<float> noise_floor(const Means& means) {
  const Mask bright = bright_voxels(means);
  std::array<std::vector<double>, 2> unweighted;
  std::array<std::vector<double>, 2> weighted;
  for (std::size_t i = 0; i < bright.inside.size(); ++i) {
    unweighted[bright.inside[i]].push_back(means.unweighted[i]);
    weighted[bright.inside[i]].push_back(means.weighted[i]);
  }
  if (weighted[0].empty() || weighted[1].empty()) return std::nullopt;
  const auto darkness = [](const auto& classes) { return median_of(classes[0]) / median_of(classes[1]); };
  if (darkness(unweighted) > 0.35 || darkness(weighted) > 0.8) return std::nullopt;
  return static_cast<float>(quantile_of(weighted[0], 0.25));
}

/// Noise adds to a magnitude in quadrature. Left in, it would hide how dim the deep brain is.
void remove_floor(std::span<float> values, float noise) {
  float* const value = values.data();
#pragma omp simd
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float excess = value[i] > noise ? value[i] - noise : 0;
    value[i] = std::sqrt(excess) * std::sqrt(value[i] + noise);
  }
}

/// How bright the brain is at each place.
struct Brightness {
  /// Of the weighted mean, in which grey and white matter look alike.
  Shading shading;
  /// The unweighted mean over that.
  float contrast;
};

/// `tissue` has a voxel.
Brightness brightness_of(const Means& means, const Mask& tissue) {
  // A slab may hold several lobes. On a whole head, other parts would bend the fit to a bright neck or face.
  const auto& size = tissue.grid.size;
  const Vec3 voxel = voxel_size(tissue.grid);
  const auto [thinnest, widest] = std::minmax({voxel[0] * size[0], voxel[1] * size[1], voxel[2] * size[2]});
  const Mask core = main_components(eroded(tissue), thinnest < widest / 5 ? 0.05 : 1);
  const Mask& sample = count_inside(core) > 0 ? core : tissue;
  std::vector<double> contrasts;
  for (std::size_t i = 0; i < sample.inside.size(); ++i) {
    if (sample.inside[i] != 0) contrasts.push_back(means.unweighted[i] / means.weighted[i]);
  }
  return {Shading(means.weighted, sample), static_cast<float>(median_of(std::move(contrasts)))};
}

Mask tissue_voxels(const Means& means, std::span<const float> shading, float contrast) {
  return voxels_where(means.image.grid,
                      [=, unweighted = means.unweighted, weighted = means.weighted](std::size_t i) {
                        return (weighted[i] > kTissueWeighted * shading[i] ? 1 : 0) &
                               (unweighted[i] > kTissueUnweighted * contrast * shading[i] ? 1 : 0) &
                               (contrast * weighted[i] > kTissueKeeps * unweighted[i] ? 1 : 0);
                      });
}

Mask common_voxels(const Mask& a, const Mask& b) {
  return voxels_where(
      a.grid, [in_a = a.inside.data(), in_b = b.inside.data()](std::size_t i) { return in_a[i] & in_b[i]; });
}

/// The first guess may hold only the part of the brain near the coil. Each fit reaches further into the rest.
std::optional<Brightness> settled_brightness(const Means& means) {
  const Mask guess = bright_voxels(means);
  if (count_inside(guess) == 0) return std::nullopt;
  Brightness brightness = brightness_of(means, guess);
  for (int round = 0; round < 3; ++round) {
    const Mask tissue = tissue_voxels(means, brightness.shading.on(means.image.grid), brightness.contrast);
    if (count_inside(tissue) > 0) brightness = brightness_of(means, tissue);
  }
  return brightness;
}

/// Cuts the thin bridges to the eyes, the scalp and the neck, by eroding `head` and growing the brain that
/// is left back within it. Empty where all of it is thin.
Mask without_attachments(const Mask& head, const Mask& tissue, double depth_mm) {
  const Vec3 size = voxel_size(head.grid);
  const double finest = std::ranges::min(size);
  // A coarser axis sits some rounds out. The offset is off a half, so that round sizes make no ties.
  const auto axes_of = [&](int round) {
    std::array<bool, 3> axes{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double pace = finest / size[axis];
      // A few slices may lie far apart, and are taken one by one.
      axes[axis] =
          head.grid.size[axis] > 3 && std::floor((round + 1) * pace + 0.51) > std::floor(round * pace + 0.51);
    }
    return axes;
  };
  const auto rounds = static_cast<int>(std::clamp(std::round(depth_mm / finest), 2.0, 32.0));
  Mask inner = head;
  for (int round = 0; round < rounds; ++round) inner = eroded(inner, axes_of(round));
  Mask brain = main_components(common_voxels(inner, tissue), kLeastPart);
  if (count_inside(brain) == 0) return brain;

  // Oedema or an old stroke fades as an eye does, but is part of the brain's bulk. Three times the erosion
  // leaves that, and nothing of an eye.
  Mask bulk = std::move(inner);
  for (int round = rounds; round < 3 * rounds; ++round) bulk = eroded(bulk, axes_of(round));
  bulk = main_components(std::move(bulk), kLeastBulk);
  // The bulk grows no further than it shrank, while the tissue also takes the fluid around it.
  const int last_rounds = rounds * 3 / 2;
  for (int round = last_rounds; round < 3 * rounds; ++round) bulk = dilated(bulk, axes_of(round));
  brain = voxels_where(head.grid, [in_brain = brain.inside.data(), in_bulk = bulk.inside.data()](
                                      std::size_t i) { return in_brain[i] | in_bulk[i]; });

  for (int round = 0; round < last_rounds; ++round)
    brain = common_voxels(dilated(brain, axes_of(round)), head);
  return brain;
}

Mask brain_in(const FloatImage& mean_images) {
  const std::optional<float> noise = noise_floor(thinned(mean_images.image));
  if (noise) remove_floor(mean_images.volume(1), *noise);
  const auto brightness = noise ? settled_brightness(thinned(mean_images.image)) : std::nullopt;
  if (!brightness) return nonzero_mask(mean_images.image);

  const Means means(mean_images.image);
  const std::vector<float> shading = brightness->shading.on(means.image.grid);
  const Mask tissue = tissue_voxels(means, shading, brightness->contrast);
  const auto tissue_or_brighter_than = [&](float share) {
    return voxels_where(tissue.grid, [least = share * brightness->contrast, in_tissue = tissue.inside.data(),
                                      unweighted = means.unweighted, usual = shading.data()](std::size_t i) {
      return in_tissue[i] | (unweighted[i] > least * usual[i] ? 1 : 0);
    });
  };
  const Mask voted = majority(tissue_or_brighter_than(kFluidUnweighted));
  const Mask smooth = with_holes_filled(voted, voted);
  // A seventh of the spread is 5.5 mm in an adult.
  Mask brain = without_attachments(smooth, tissue, brightness->shading.spread_mm() / 7);
  // What is thin throughout is a phantom, and has no scalp to leave out.
  if (count_inside(brain) == 0) return tissue_or_brighter_than(kTissueUnweighted);
  // Ventricles that a slab cuts open are no holes, but they do not reach the background.
  return with_holes_filled(std::move(brain), smooth);
}

}  // namespace

}  // namespace tracta::mri

namespace tracta {

Mask brain_mask(const Dwi& dwi, const Execution& execution) {
  mri::validate_dwi(dwi);
  return mri::brain_in(mri::mean_images(dwi, execution));
}

}  // namespace tracta

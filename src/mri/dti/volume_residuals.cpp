#include "mri/dti/volume_residuals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/progress.hpp"
#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/dti/design.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {
namespace {

/// In fewer, the fibres share a direction, and the tensor's own misfit singles out some volumes.
constexpr std::size_t kLeastVoxels = 1000;
constexpr std::size_t kSampledVoxels = 12'000;
/// Eddy currents and the pulse give sound scans up to 1.5 times their shell's median residual. An
/// outlier has at least this many...
constexpr double kOutlierRatio = 1.75;
/// ...and this share of the shell's signal, so that a scan without noise has none by rounding.
constexpr double kLeastOutlierResidual = 0.02;
/// Or one of its slices lacks this share of its signal, and this many standard errors.
constexpr double kLeastSliceLoss = 0.2;
constexpr double kSliceStandardErrors = 5;
/// Of Gaussian noise.
constexpr double kSdPerMeanError = 1.25;
constexpr double kLeastSliceVoxels = 50;
constexpr std::size_t kLeastShellVolumes = 3;
/// Six determine a tensor. With fewer than three more, a fault shows in several volumes alike.
constexpr std::size_t kLeastWeightedVolumes = 9;

/// Some voxels of a scan as a scan of their own, one voxel high and deep.
struct VoxelSample {
  Dwi dwi;
  /// Where each lay.
  std::vector<std::size_t> slices;
  std::size_t slice_count = 0;
};

VoxelSample sample_voxels(const Dwi& dwi, const Mask& mask) {
  const std::size_t inside = count_inside(mask), wanted = std::min(inside, kSampledVoxels);
  std::vector<std::size_t> voxels;
  for (std::size_t voxel = 0, seen = 0; voxel < mask.inside.size(); ++voxel) {
    if (mask.inside[voxel] != 0 && ++seen * wanted > voxels.size() * inside) voxels.push_back(voxel);
  }
  const Image& image = dwi.image;
  const FloatImage sampled({.size = {voxels.size(), 1, 1}}, image.volumes);
  visit_sample_type(image.type, [&]<class Stored>(Stored) {
    const auto* stored = static_cast<const Stored*>(image.samples.get());
    for (std::size_t volume = 0; volume < image.volumes; ++volume, stored += image.grid.voxel_count()) {
      std::ranges::transform(voxels, sampled.volume(volume).begin(), [&](std::size_t voxel) {
        const auto value =
            static_cast<float>(image.slope * static_cast<double>(stored[voxel]) + image.intercept);
        return std::isfinite(value) ? value : 0.0F;
      });
    }
  });
  for (std::size_t& voxel : voxels) voxel /= image.grid.size[0] * image.grid.size[1];
  return {{sampled.image, dwi.gradients}, std::move(voxels), image.grid.size[2]};
}

struct SliceSums {
  double voxels = 0;
  double measured = 0;
  double predicted = 0;

  double loss() const { return predicted > 0 ? 1 - measured / predicted : 0; }
};

/// One volume against the tensors, in the units of the signal.
struct Misfit {
  std::size_t volume = 0;
  double error = 0;
  double mean_predicted = 0;
  double mean_s0 = 0;
  std::vector<SliceSums> slices;
};

Misfit measure_misfit(const VoxelSample& sample, const FitResult& fit, std::size_t volume) {
  const std::size_t count = sample.slices.size();
  const std::span<const float> tensors = float_samples(fit.maps.at(Map::tensor));
  const std::span<const float> s0 = float_samples(fit.maps.at(Map::s0));
  const std::span<const float> signal = float_samples(sample.dwi.image).subspan(volume * count, count);
  const Gradient& gradient = sample.dwi.gradients[volume];
  const auto entry = [&](std::size_t row, std::size_t column) {
    return gradient.b * gradient.direction[row] * gradient.direction[column] +
           gradient.cross_terms[row][column];
  };
  const std::array weights{entry(0, 0),     entry(1, 1),     entry(2, 2),
                           2 * entry(0, 1), 2 * entry(0, 2), 2 * entry(1, 2)};

  Misfit misfit{.volume = volume, .slices = std::vector<SliceSums>(sample.slice_count)};
  double fitted = 0;
  for (std::size_t voxel = 0; voxel < count; ++voxel) {
    if (!(s0[voxel] > 0)) continue;
    double attenuation = 0;
    for (std::size_t part = 0; part < 6; ++part) attenuation += weights[part] * tensors[part * count + voxel];
    // Weighting cannot raise the signal. One wild fit must not outweigh all the other voxels.
    const double predicted = s0[voxel] * std::exp(static_cast<float>(std::min(-attenuation, 0.0)));
    SliceSums& slice = misfit.slices[sample.slices[voxel]];
    slice = {slice.voxels + 1, slice.measured + signal[voxel], slice.predicted + predicted};
    misfit.error += std::abs(signal[voxel] - predicted);
    misfit.mean_predicted += predicted;
    misfit.mean_s0 += s0[voxel];
    ++fitted;
  }
  fitted = std::max(fitted, 1.0);
  misfit.error /= fitted;
  misfit.mean_predicted /= fitted;
  misfit.mean_s0 /= fitted;
  return misfit;
}

/// The share of its noise that each volume's residual keeps: √(1 − leverage). A volume with few others
/// near its direction is fitted closely, whatever it holds.
std::vector<double> noise_left_by_fit(std::span<const Gradient> gradients) {
  const Design design = make_design(gradients, INFINITY);
  std::vector<double> shares(gradients.size(), 1);
  for (std::size_t row = 0; row < design.rows.size(); ++row) {
    const double leverage = std::inner_product(design.rows[row].begin(), design.rows[row].end(),
                                               design.pseudo_inverse[row].begin(), 0.0);
    shares[design.volumes[row]] = std::sqrt(std::max(1 - leverage, 0.05));
  }
  return shares;
}

struct Suspect {
  std::size_t volume = 0;
  /// How far past its limit the worse of its two measures is; more than 1.
  double excess = 0;
};

void keep_worst(std::vector<Suspect>& suspects, std::size_t count) {
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::excess);
  suspects.resize(std::min(suspects.size(), count));
}

/// Updates the shell's residuals, and returns its bad volumes that are not yet named.
/// A tensor fits some shells worse than others, so a volume is compared only with its own.
std::vector<Suspect> judge_shell(const VoxelSample& sample, const FitResult& fit,
                                 std::span<const double> noise, const Shell& shell,
                                 ScanResiduals& residuals) {
  std::vector<Misfit> misfits;
  for (const std::size_t volume : shell.volumes) {
    const Misfit& misfit = misfits.emplace_back(measure_misfit(sample, fit, volume));
    residuals.volumes[volume]->error = misfit.mean_s0 > 0 ? misfit.error / misfit.mean_s0 : 0;
  }
  if (!residuals.can_tell || misfits.size() < kLeastShellVolumes) return {};
  const auto typical = [&](auto measure) {
    std::vector<double> values(misfits.size());
    std::ranges::transform(misfits, values.begin(), measure);
    return median_of(std::move(values));
  };
  const double typical_error = typical(&Misfit::error);
  const auto levelled = [&](const Misfit& misfit) { return misfit.error / noise[misfit.volume]; };
  const double error_limit = kOutlierRatio * typical(levelled);
  const double least_error = kLeastOutlierResidual * typical(&Misfit::mean_predicted);
  if (!(typical_error > 0)) return {};
  std::vector<double> typical_loss(sample.slice_count);
  for (std::size_t slice = 0; slice < sample.slice_count; ++slice) {
    typical_loss[slice] = typical([slice](const Misfit& misfit) { return misfit.slices[slice].loss(); });
  }

  std::vector<Suspect> suspects;
  std::size_t named = 0;
  for (std::size_t member = 0; member < misfits.size(); ++member) {
    VolumeResidual& residual = *residuals.volumes[shell.volumes[member]];
    residual.ratio = misfits[member].error / typical_error;
    residual.loss.reset();
    double excess = std::min(levelled(misfits[member]) / error_limit, misfits[member].error / least_error);
    for (std::size_t slice = 0; slice < sample.slice_count; ++slice) {
      const SliceSums& sums = misfits[member].slices[slice];
      if (sums.voxels < kLeastSliceVoxels || !(sums.predicted > 0)) continue;
      const double loss = sums.loss() - typical_loss[slice];
      const double limit = std::max(kLeastSliceLoss, kSliceStandardErrors * kSdPerMeanError * typical_error *
                                                         std::sqrt(sums.voxels) / sums.predicted);
      if (loss <= limit) continue;
      excess = std::max(excess, loss / limit);
      if (!residual.loss || sums.loss() > residual.loss->share) residual.loss = {slice, sums.loss()};
    }
    named += residual.is_outlier ? 1 : 0;
    if (!residual.is_outlier && excess > 1) suspects.push_back({shell.volumes[member], excess});
  }
  // The median stands for the good volumes only while they are the greater part.
  keep_worst(suspects, (misfits.size() - 1) / 2 - named);
  return suspects;
}

}  // namespace

ScanResiduals volume_residuals(const Dwi& dwi, const Mask& mask, const Execution& execution) {
  const std::vector<Shell> shells = shells_of(dwi.gradients);
  ScanResiduals residuals{.volumes = std::vector<std::optional<VolumeResidual>>(dwi.gradients.size())};
  std::size_t weighted = 0, comparable = 0;
  for (const Shell& shell : shells) {
    for (const std::size_t volume : shell.volumes) residuals.volumes[volume].emplace();
    if (shell.b <= kMaxUnweightedB) continue;
    weighted += shell.volumes.size();
    if (shell.volumes.size() >= kLeastShellVolumes) comparable += shell.volumes.size();
  }
  if (count_inside(mask) == 0) return residuals;
  residuals.can_tell =
      count_inside(mask) >= kLeastVoxels && weighted >= kLeastWeightedVolumes && 2 * comparable > weighted;

  const VoxelSample sample = sample_voxels(dwi, mask);
  const Execution quietly{.device = "cpu", .threads = execution.threads, .cancel = execution.cancel};
  Dwi trusted = sample.dwi;
  for (std::size_t left = weighted;;) {
    // Weights would let each voxel follow its brightest samples, and so make their residuals small.
    const FitResult fit =
        fit_tensors(trusted, {.method = FitMethod::ols, .maps = {Map::tensor, Map::s0}}, quietly);
    const std::vector<double> noise = noise_left_by_fit(trusted.gradients);
    std::vector<Suspect> suspects;
    for (const Shell& shell : shells) {
      throw_if_cancelled(execution);
      std::ranges::copy(judge_shell(sample, fit, noise, shell, residuals), std::back_inserter(suspects));
    }
    if (suspects.empty() || left < kLeastWeightedVolumes) return residuals;
    // Among many volumes each pulls little, so several can go at once, which bounds the number of fits.
    keep_worst(suspects, 1 + dwi.gradients.size() / 32);
    for (const Suspect& suspect : suspects) {
      residuals.volumes[suspect.volume]->is_outlier = true;
      if (trusted.gradients[suspect.volume].b > kMaxUnweightedB) --left;
      // A weighted volume without a direction is left out of the fit.
      trusted.gradients[suspect.volume] = {.b = 2 * kMaxUnweightedB};
    }
  }
}

std::vector<std::size_t> outliers_of(const ScanResiduals& residuals) {
  std::vector<std::size_t> outliers;
  for (std::size_t volume = 0; volume < residuals.volumes.size(); ++volume) {
    if (residuals.volumes[volume] && residuals.volumes[volume]->is_outlier) outliers.push_back(volume);
  }
  return outliers;
}

}  // namespace tracta::mri

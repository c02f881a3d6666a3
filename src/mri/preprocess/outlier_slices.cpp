#include "mri/preprocess/outlier_slices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/math/statistics.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/preprocess/slice_prediction.hpp"

namespace tracta::mri {
namespace {

/// With fewer, a replaced slice would leave a tensor nothing but predictions along its direction.
constexpr std::size_t kLeastWeightedMembers = 8;
/// An outlier lacks this many standard deviations of its slice's signal, and this share of it.
constexpr double kOutlierDeviations = 4;
constexpr double kLeastOutlierLoss = 0.15;
constexpr double kSdPerMedianDeviation = 1.4826;
constexpr std::size_t kSliceSources = 12;

/// Compares the volumes of one shell with their predictions.
class ShellSlices {
 public:
  ShellSlices(const Series& series, const Mask& brain, const Displacements& displacements, const Shell& shell,
              std::size_t least_voxels, const Host& host)
      : series_(series),
        shell_(shell),
        host_(host),
        least_voxels_(least_voxels),
        predictor_(series, brain, displacements, shell.volumes, host.backend),
        predictions_(predictions_among(series.gradients, shell.volumes, kSliceSources)),
        slices_(series.grid().size[series.acquisition.slice_axis]),
        shares_(shell.volumes.size(), std::vector<double>(slices_, NAN)),
        gains_(shell.volumes.size(), 1) {
    const std::size_t axis = series.acquisition.slice_axis;
    for (std::size_t slice = displacements.view.first[axis]; slice < displacements.view.end[axis]; ++slice)
      stale_.push_back(slice);
  }

  /// An outlier darkens the predictions of the others, and so hides the lesser ones. So it goes in rounds.
  void judge(SliceTable& table) {
    constexpr int kMostRounds = 4;
    const std::vector<std::size_t> all = stale_;
    for (int round = 0; round < kMostRounds && !stale_.empty(); ++round) {
      measure();
      std::vector<std::size_t> changed;
      for (const std::size_t slice : all) {
        if (mark_outliers(slice, table)) changed.push_back(slice);
      }
      if (changed.empty()) break;
      replace(table);
      // The head moves, so the same tissue lies in the nearby slices of other volumes.
      std::ranges::copy_if(all, std::back_inserter(stale_), [&](std::size_t slice) {
        return std::ranges::any_of(
            changed, [&](std::size_t other) { return other <= slice + 2 && slice <= other + 2; });
      });
    }
  }

  void measure() {
    host_.for_each(shares_.size(), [&](std::size_t member, unsigned) {
      for (const std::size_t slice : stale_) {
        const auto [voxels, measured, predicted] =
            predictor_.compare(shell_.volumes[member], slice, predictions_[member]);
        const double expected = std::accumulate(predicted.begin(), predicted.end(), 0.0);
        shares_[member][slice] = voxels >= least_voxels_ && expected > 0
                                     ? std::accumulate(measured.begin(), measured.end(), 0.0) / expected
                                     : NAN;
      }
      gains_[member] = gain_of(member);
    });
    stale_.clear();
  }

  /// In order and twice, since a replacement may be predicted from a slice that is yet to be replaced.
  void replace(const SliceTable& table) const {
    for (int turn = 0; turn < 2; ++turn) {
      for (std::size_t member = 0; member < shares_.size(); ++member) {
        const std::size_t volume = shell_.volumes[member];
        if (count_outliers(table[volume]) == 0) continue;
        host_.for_each(slices_, [&](std::size_t slice, unsigned) {
          if (table[volume][slice].is_outlier())
            predictor_.replace(volume, slice, predictions_[member], gains_[member]);
        });
      }
    }
  }

 private:
  /// How bright the volume is as a whole. Half of its slices may have lost signal, and if all have, the
  /// scanner's drift and the volume's own b bound it.
  double gain_of(std::size_t member) const {
    constexpr double kMostDrift = 0.15;
    constexpr double kTissueDiffusivity = 1e-3;
    std::vector<double> shares;
    std::ranges::copy_if(shares_[member], std::back_inserter(shares),
                         [](double share) { return !std::isnan(share); });
    if (shares.empty()) return 1;
    const double bright = quantile_of(shares, 0.75);
    std::erase_if(shares,
                  [&](double share) { return share < bright - kLeastOutlierLoss * std::abs(bright); });
    const double extra_b = std::max(0.0, series_.gradients[shell_.volumes[member]].b - shell_.b);
    return std::max(median_of(std::move(shares)), (1 - kMostDrift) * std::exp(-kTissueDiffusivity * extra_b));
  }

  double loss_of(std::size_t member, std::size_t slice) const {
    return 1 - shares_[member][slice] / gains_[member];
  }

  /// Returns whether it found a new one.
  bool mark_outliers(std::size_t slice, SliceTable& table) const {
    // One slice of a dozen volumes gives too unsteady a spread, so its neighbours count too.
    std::vector<double> deviations;
    for (std::size_t near = slice - std::min<std::size_t>(slice, 1); near < std::min(slice + 2, slices_);
         ++near) {
      for (std::size_t member = 0; member < shares_.size(); ++member) {
        if (!std::isnan(shares_[member][near])) deviations.push_back(std::abs(loss_of(member, near)));
      }
    }
    if (deviations.empty()) return false;
    // Among few unweighted volumes, an outlier and its echoes in the others would be most of these.
    const double spread =
        shares_.size() < kLeastWeightedMembers ? 0 : kSdPerMedianDeviation * median_of(std::move(deviations));
    const double limit = std::max(kLeastOutlierLoss, kOutlierDeviations * spread);
    bool found = false;
    for (std::size_t member = 0; member < shares_.size(); ++member) {
      JudgedSlice& judged = table[shell_.volumes[member]][slice];
      const double loss = loss_of(member, slice);
      if (judged.is_outlier() || std::isnan(loss)) continue;
      judged = {loss > limit ? SliceState::replaced : SliceState::sound, loss};
      found = found || judged.is_outlier();
    }
    return found;
  }

  const Series& series_;
  const Shell& shell_;
  const Host& host_;
  std::size_t least_voxels_;
  SlicePredictor predictor_;
  std::vector<Prediction> predictions_;
  std::size_t slices_;
  /// Measured over predicted, by member and slice, or NaN.
  std::vector<std::vector<double>> shares_;
  std::vector<double> gains_;
  /// The slices that are yet to be measured.
  std::vector<std::size_t> stale_;
};

/// Tissue loses about the same share to weighting in every slice. So a slice of the only unweighted volume is
/// held against a shell's mean there, and that ratio against those of the slices around it.
void judge_lone_volume(const Series& series, const Mask& brain, const Displacements& displacements,
                       std::size_t volume, const Shell& shell, std::size_t least_voxels, const Host& host,
                       std::vector<JudgedSlice>& judged) {
  constexpr std::size_t kReach = 5;
  constexpr double kLeastLoss = 0.25;
  constexpr double kMostMendedLoss = 0.8;
  // Fluid has a higher ratio, and is in some slices only.
  constexpr double kTissueQuantile = 0.3;
  const std::size_t count = std::min(shell.volumes.size(), kSliceSources);
  Prediction mean{.weights = std::vector(count, 1 / static_cast<float>(count))};
  for (std::size_t k = 0; k < count; ++k) mean.sources.push_back(k * shell.volumes.size() / count);
  const SlicePredictor predictor(series, brain, displacements, shell.volumes, host.backend);
  const std::size_t axis = series.acquisition.slice_axis;
  std::vector<double> ratios(judged.size(), NAN);
  host.for_each(displacements.view.length(axis), [&](std::size_t item, unsigned) {
    const std::size_t slice = displacements.view.first[axis] + item;
    const auto [voxels, measured, predicted] = predictor.compare(volume, slice, mean);
    std::vector<double> each;
    for (std::size_t point = 0; point < measured.size(); ++point) {
      if (predicted[point] > 0) each.push_back(measured[point] / predicted[point]);
    }
    if (voxels >= least_voxels && !each.empty())
      ratios[slice] = quantile_of(std::move(each), kTissueQuantile);
  });
  std::vector<double> all;
  std::ranges::copy_if(ratios, std::back_inserter(all), [](double ratio) { return !std::isnan(ratio); });
  if (all.size() <= kReach) return;
  const double of_head = median_of(all);
  for (std::size_t slice = 0; slice < ratios.size(); ++slice) {
    if (std::isnan(ratios[slice])) continue;
    std::vector<double> around;
    for (std::size_t near = slice - std::min(slice, kReach);
         near < std::min(slice + kReach + 1, ratios.size()); ++near) {
      // Dark ones do not count, so that a run of outliers is not its own measure.
      if (ratios[near] > (1 - kLeastLoss) * of_head) around.push_back(ratios[near]);
    }
    const double usual = around.empty() ? of_head : median_of(std::move(around));
    if (!(usual > 0)) continue;
    const double loss = 1 - ratios[slice] / usual;
    judged[slice] = {loss < kLeastLoss        ? SliceState::sound
                     : loss < kMostMendedLoss ? SliceState::rescaled
                                              : SliceState::lost,
                     loss};
    if (judged[slice].state == SliceState::rescaled) predictor.scale(volume, slice, 1 / (1 - loss));
  }
}

bool can_compare(const Shell& shell) {
  return shell.volumes.size() >= (shell.b > 0 ? kLeastWeightedMembers : 2);
}

}  // namespace

std::size_t count_outliers(const std::vector<JudgedSlice>& slices) {
  return static_cast<std::size_t>(std::ranges::count_if(slices, &JudgedSlice::is_outlier));
}

SliceTable replace_outlier_slices(const Series& series, const Mask& brain, const Displacements& displacements,
                                  std::size_t least_voxels, const Host& host) {
  SliceTable table(series.gradients.size(),
                   std::vector<JudgedSlice>(series.grid().size[series.acquisition.slice_axis]));
  const std::vector<Shell> shells = shells_of(series.gradients);
  for (const Shell& shell : shells) {
    if (can_compare(shell)) ShellSlices(series, brain, displacements, shell, least_voxels, host).judge(table);
  }
  const auto weighted = std::ranges::find_if(
      shells, [](const Shell& shell) { return shell.b > 0 && shell.volumes.size() >= 3; });
  if (weighted != shells.end() && shells.front().b == 0 && shells.front().volumes.size() == 1) {
    const std::size_t volume = shells.front().volumes.front();
    judge_lone_volume(series, brain, displacements, volume, *weighted, least_voxels, host, table[volume]);
  }
  return table;
}

void renew_replaced_slices(const Series& series, const Mask& brain, const Displacements& displacements,
                           const SliceTable& table, const Host& host) {
  for (const Shell& shell : shells_of(series.gradients)) {
    const auto has_outliers = [&](std::size_t volume) { return count_outliers(table[volume]) > 0; };
    if (!can_compare(shell) || std::ranges::none_of(shell.volumes, has_outliers)) continue;
    ShellSlices slices(series, brain, displacements, shell, 1, host);
    slices.measure();
    slices.replace(table);
  }
}

}  // namespace tracta::mri

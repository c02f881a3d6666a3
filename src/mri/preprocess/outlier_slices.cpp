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

/// Judges the volumes of one shell by their predictions. An outlier darkens the predictions of the others,
/// until it is known and left out of them. So it goes in rounds, each of which judges every slice anew.
class ShellJudge {
 public:
  ShellJudge(const Series& series, const Mask& brain, const Displacements& displacements, const Shell& shell,
             std::size_t least_voxels, SliceTable& table, const Host& host)
      : series_(series),
        shell_(shell),
        table_(table),
        host_(host),
        least_voxels_(least_voxels),
        predictor_(series, brain, displacements, shell.volumes, table, host.backend),
        predictions_(predictions_among(series.gradients, shell.volumes, kSliceSources)),
        shares_(shell.volumes.size(), std::vector<double>(table.front().size(), NAN)) {
    const std::size_t axis = series.acquisition.slice_axis;
    for (std::size_t slice = displacements.view.first[axis]; slice < displacements.view.end[axis]; ++slice)
      slices_.push_back(slice);
    for (std::size_t member = 0; member < shares_.size(); ++member) gains_.push_back(gain_by_b(member));
  }

  void judge() {
    constexpr int kMostRounds = 5;
    std::vector<std::size_t> stale = slices_;
    for (int round = 0; round < kMostRounds && !stale.empty(); ++round) {
      measure(stale);
      // The first verdicts take every volume to be as bright as its prediction.
      std::vector<std::size_t> changed = round == 0 ? judge_slices() : std::vector<std::size_t>();
      if (changed.empty()) {
        for (std::size_t member = 0; member < shares_.size(); ++member) gains_[member] = gain_of(member);
        changed = judge_slices();
      }
      // The head moves, so the same tissue lies in the nearby slices of other volumes.
      stale.clear();
      std::ranges::copy_if(slices_, std::back_inserter(stale), [&](std::size_t slice) {
        return std::ranges::any_of(
            changed, [&](std::size_t other) { return other <= slice + 3 && slice <= other + 3; });
      });
    }
    for (const std::size_t volume : shell_.volumes) condemn_rest(table_[volume]);
  }

 private:
  /// A volume that has lost nearly all the slices that could be judged has lost the others too.
  void condemn_rest(std::vector<JudgedSlice>& judged) const {
    const auto sound =
        static_cast<std::size_t>(std::ranges::count(judged, SliceState::sound, &JudgedSlice::state));
    if (count_outliers(judged) <= 9 * (sound + 1)) return;
    const JudgedSlice like = *std::ranges::find_if(judged, &JudgedSlice::is_outlier);
    for (const std::size_t slice : slices_) {
      if (judged[slice].state == SliceState::unjudged) judged[slice] = like;
    }
  }

  void measure(std::span<const std::size_t> slices) {
    host_.for_each(shares_.size(), [&](std::size_t member, unsigned) {
      for (const std::size_t slice : slices) {
        const auto [voxels, measured, predicted] =
            predictor_.compare(shell_.volumes[member], slice, predictions_[member]);
        const double expected = std::accumulate(predicted.begin(), predicted.end(), 0.0);
        shares_[member][slice] = voxels >= least_voxels_ && expected > 0
                                     ? std::accumulate(measured.begin(), measured.end(), 0.0) / expected
                                     : NAN;
      }
    });
  }

  /// The volumes of a shell may differ a little in b.
  double gain_by_b(std::size_t member) const {
    constexpr double kTissueDiffusivity = 0.6e-3;
    return std::exp(-kTissueDiffusivity * (series_.gradients[shell_.volumes[member]].b - shell_.b));
  }

  /// The scanner drifts, so a volume may be a little brighter or dimmer as a whole. One that has hardly a
  /// sound slice has lost its signal throughout.
  double gain_of(std::size_t member) const {
    std::vector<double> sound;
    std::size_t judged = 0;
    for (const std::size_t slice : slices_) {
      if (std::isnan(shares_[member][slice])) continue;
      ++judged;
      if (!table_[shell_.volumes[member]][slice].is_outlier()) sound.push_back(shares_[member][slice]);
    }
    const double usual = gain_by_b(member);
    if (4 * sound.size() <= judged) return usual;
    return std::clamp(median_of(std::move(sound)), (1 - kLeastOutlierLoss) * usual,
                      (1 + kLeastOutlierLoss) * usual);
  }

  double loss_of(std::size_t member, std::size_t slice) const {
    return 1 - shares_[member][slice] / gains_[member];
  }

  double loss_limit(std::size_t slice) const {
    // Among few unweighted volumes, an outlier and its echoes in the others would be most of the spread.
    if (shares_.size() < kLeastWeightedMembers) return kLeastOutlierLoss;
    // One slice of a dozen volumes gives too unsteady a spread, so its neighbours count too.
    std::vector<double> deviations{0};
    for (std::size_t near = slice - std::min<std::size_t>(slice, 1);
         near < std::min(slice + 2, shares_[0].size()); ++near) {
      for (std::size_t member = 0; member < shares_.size(); ++member) {
        if (!std::isnan(shares_[member][near])) deviations.push_back(std::abs(loss_of(member, near)));
      }
    }
    return std::max(kLeastOutlierLoss,
                    kOutlierDeviations * kSdPerMedianDeviation * median_of(std::move(deviations)));
  }

  /// Returns the slices in which some volume has become an outlier, or is one no longer.
  std::vector<std::size_t> judge_slices() {
    std::vector<std::size_t> changed;
    for (const std::size_t slice : slices_) {
      const double limit = loss_limit(slice);
      for (std::size_t member = 0; member < shares_.size(); ++member) {
        JudgedSlice& judged = table_[shell_.volumes[member]][slice];
        const double loss = loss_of(member, slice);
        if (std::isnan(loss)) continue;
        if (judged.is_outlier() != (loss > limit)) changed.push_back(slice);
        judged = {loss > limit ? SliceState::predictable : SliceState::sound, loss, gains_[member]};
      }
    }
    return changed;
  }

  const Series& series_;
  const Shell& shell_;
  SliceTable& table_;
  const Host& host_;
  std::size_t least_voxels_;
  SlicePredictor predictor_;
  std::vector<Prediction> predictions_;
  /// Those of the field of view.
  std::vector<std::size_t> slices_;
  /// Measured over predicted, by member and slice, or NaN.
  std::vector<std::vector<double>> shares_;
  std::vector<double> gains_;
};

/// Tissue loses about the same share to weighting in every slice. So a slice of the only unweighted volume is
/// held against a shell's mean there, and that ratio against those of the slices around it.
void judge_lone_volume(const Series& series, const Mask& brain, const Displacements& displacements,
                       std::size_t volume, const Shell& shell, std::size_t least_voxels, const Host& host,
                       SliceTable& table) {
  std::vector<JudgedSlice>& judged = table[volume];
  constexpr std::size_t kReach = 5;
  constexpr double kLeastLoss = 0.25;
  constexpr double kMostMendedLoss = 0.8;
  // Fluid has a higher ratio, and is in some slices only.
  constexpr double kTissueQuantile = 0.3;
  const std::size_t count = std::min(shell.volumes.size(), kSliceSources);
  Prediction mean{.weights = std::vector(count, 1 / static_cast<float>(count))};
  for (std::size_t k = 0; k < count; ++k) mean.sources.push_back(k * shell.volumes.size() / count);
  const SlicePredictor predictor(series, brain, displacements, shell.volumes, table, host.backend);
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
                     : loss < kMostMendedLoss ? SliceState::scalable
                                              : SliceState::lost,
                     loss};
  }
}

bool can_compare(const Shell& shell) {
  return shell.volumes.size() >= (shell.b > 0 ? kLeastWeightedMembers : 2);
}

}  // namespace

SliceTable find_outlier_slices(const Series& series, const Mask& brain, const Displacements& displacements,
                               std::size_t least_voxels, const Host& host) {
  SliceTable table(series.gradients.size(),
                   std::vector<JudgedSlice>(series.grid().size[series.acquisition.slice_axis]));
  const std::vector<Shell> shells = shells_of(series.gradients);
  for (const Shell& shell : shells) {
    if (can_compare(shell))
      ShellJudge(series, brain, displacements, shell, least_voxels, table, host).judge();
  }
  const auto weighted = std::ranges::find_if(
      shells, [](const Shell& shell) { return shell.b > 0 && shell.volumes.size() >= 3; });
  if (weighted != shells.end() && shells.front().b == 0 && shells.front().volumes.size() == 1) {
    const std::size_t volume = shells.front().volumes.front();
    judge_lone_volume(series, brain, displacements, volume, *weighted, least_voxels, host, table);
  }
  return table;
}

void replace_outlier_slices(const Series& series, const Mask& brain, const Displacements& displacements,
                            const SliceTable& table, const Host& host) {
  for (const Shell& shell : shells_of(series.gradients)) {
    const auto has_outliers = [&](std::size_t volume) { return count_outliers(table[volume]) > 0; };
    if (!can_compare(shell) || std::ranges::none_of(shell.volumes, has_outliers)) continue;
    const SlicePredictor predictor(series, brain, displacements, shell.volumes, table, host.backend);
    const std::vector<Prediction> predictions =
        predictions_among(series.gradients, shell.volumes, kSliceSources);
    // One volume at a time, since interpolation touches the slices beside those that it needs.
    for (std::size_t member = 0; member < predictions.size(); ++member) {
      const std::size_t volume = shell.volumes[member];
      if (!has_outliers(volume)) continue;
      host.for_each(table[volume].size(), [&](std::size_t slice, unsigned) {
        if (table[volume][slice].is_outlier())
          predictor.replace(volume, slice, predictions[member], table[volume][slice].gain);
      });
    }
  }
}

void scale_outlier_slices(const Series& series, const SliceTable& table) {
  const std::size_t run = strides_of(series.grid().size)[series.acquisition.slice_axis];
  for (std::size_t volume = 0; volume < table.size(); ++volume) {
    if (count_outliers(table[volume]) == 0) continue;
    const std::span<float> values = series.volumes()[volume];
    for (std::size_t part = 0; part < values.size() / run; ++part) {
      const JudgedSlice& slice = table[volume][part % table[volume].size()];
      if (slice.state != SliceState::scalable) continue;
      for (float& value : values.subspan(part * run, run)) value /= static_cast<float>(1 - slice.loss);
    }
  }
}

}  // namespace tracta::mri

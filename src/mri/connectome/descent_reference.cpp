#include <algorithm>
#include <cmath>
#include <utility>

#include "mri/connectome/descent.hpp"

namespace tracta::mri {
namespace {

struct PlainLobe {
  double weighted_length = 0;
  double mean_log = 0;
};

template <class Visit>
void for_each_place(const LobeLengths& lengths, Visit visit) {
  std::vector<LobeEntry> entries;
  for (const FibreBlock& block : lengths.blocks) {
    for (std::size_t place = 0; place < block.fibres.size(); ++place) {
      const std::span<const LobeEntry> slice = block.slice(place / kSliceFibres);
      entries.clear();
      for (std::size_t i = place % kSliceFibres; i < slice.size() && slice[i] != 0; i += kSliceFibres)
        entries.push_back(slice[i]);
      if (!entries.empty()) visit(block.first_place + place, entries);
    }
  }
}

/// What one fibre sees of the cost, while the lobes stay as they were.
struct FibreCost {
  double penalty(double change) const {
    const double moved = log + change;
    double sum = 0, whole_length = 0;
    for (const LobeEntry entry : entries) {
      whole_length += entry_length(entry);
      if (!model.steers[entry_lobe(entry)]) continue;
      const double mean = lobes[entry_lobe(entry)].mean_log;
      const double gap = moved <= mean ? moved - mean : std::exp(moved) - std::exp(mean);
      sum += entry_length(entry) * gap * gap;
    }
    return model.penalty_scale * sum / whole_length;
  }

  double operator()(double change) const {
    double sum = penalty(change);
    for (const LobeEntry entry : entries) {
      const std::size_t lobe = entry_lobe(entry);
      if (!model.steers[lobe]) continue;
      const double own = entry_length(entry);
      const auto all = static_cast<double>(model.lengths.traffic[lobe]);
      const double growth = std::exp(log) * (own * std::expm1(change) + (all - own) * change);
      const double gap = lobes[lobe].weighted_length + growth - model.targets[lobe];
      sum += own / all * gap * gap;
    }
    return sum;
  }

  /// Newton's method, on differences.
  double best_change() const {
    constexpr double kNudge = 1e-4;
    double change = 0;
    for (int round = 0; round < kMostNewtonRounds; ++round) {
      const double below = (*this)(change - kNudge), here = (*this)(change), above = (*this)(change + kNudge);
      const double bend = std::abs(above - 2 * here + below);
      if (bend == 0) break;
      const double move =
          std::clamp(kNudge * (below - above) / (2 * bend), -kLongestLogStep, kLongestLogStep);
      const double before =
          std::exchange(change, std::clamp(change + move, -kLongestLogStep, kLongestLogStep));
      if (std::abs(change - before) < 1e-3) break;
    }
    return change;
  }

  const SiftModel& model;
  std::span<const PlainLobe> lobes;
  std::span<const LobeEntry> entries;
  double log;
};

}  // namespace

Descent reference_descent(const SiftModel& model) {
  return [&model](std::span<double> logs) {
    std::vector<PlainLobe> lobes(model.targets.size());
    for_each_place(model.lengths, [&](std::size_t place, std::span<const LobeEntry> entries) {
      for (const LobeEntry entry : entries) {
        const auto all = static_cast<double>(model.lengths.traffic[entry_lobe(entry)]);
        lobes[entry_lobe(entry)].weighted_length += entry_length(entry) * std::exp(logs[place]);
        lobes[entry_lobe(entry)].mean_log += entry_length(entry) / all * logs[place];
      }
    });
    SiftCost cost;
    for (std::size_t lobe = 0; lobe < lobes.size(); ++lobe)
      cost.misfit += std::pow(lobes[lobe].weighted_length - model.targets[lobe], 2);
    for_each_place(model.lengths, [&](std::size_t place, std::span<const LobeEntry> entries) {
      const FibreCost fibre{model, lobes, entries, logs[place]};
      cost.penalty += fibre.penalty(0);
      logs[place] = std::clamp(logs[place] + fibre.best_change(), kLeastLogWeight, kGreatestLogWeight);
    });
    return cost;
  };
}

}  // namespace tracta::mri

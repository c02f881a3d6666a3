#include "mri/tracking/fibre_survival.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tracta::mri {
namespace {

/// How many halves were seen to take each number of steps and no more, and how many of those then ended.
struct LifeTable {
  void add(const HalfFate& fate) {
    ++halves;
    ++last_seen[fate.steps];
    ended[fate.steps] += fate.ended ? 1 : 0;
  }

  int halves = 0;
  std::array<int, kSurvivalSteps + 1> last_seen{};
  std::array<int, kSurvivalSteps + 1> ended{};
};

double mean_steps_without(const LifeTable& all, const LifeTable& left_out) {
  std::array<double, kSurvivalSteps> tries{};
  std::array<double, kSurvivalSteps> ends{};
  double all_tries = 1;
  double all_ends = 0;
  int going = all.halves - left_out.halves;
  for (std::size_t step = 0; step < kSurvivalSteps; ++step) {
    going -= all.last_seen[step] - left_out.last_seen[step];
    all_ends += ends[step] = all.ended[step] - left_out.ended[step];
    all_tries += tries[step] = going + ends[step];
  }
  // Where few are still in sight, as on a thin slab, the risk of ending tends to that of all steps.
  constexpr double kPriorTries = 10;
  const double prior_ends = kPriorTries * all_ends / all_tries;
  double surviving = 1;
  double sum = 0;
  for (std::size_t step = 0; step < kSurvivalSteps; ++step) {
    surviving *= 1 - (ends[step] + prior_ends) / (tries[step] + kPriorTries);
    sum += surviving;
  }
  return sum;
}

LifeTable life_table(std::span<const HalfFate> fates) {
  LifeTable table;
  for (const HalfFate& fate : fates) table.add(fate);
  return table;
}

}  // namespace

double mean_steps(std::span<const HalfFate> fates) { return mean_steps_without(life_table(fates), {}); }

std::vector<double> jackknifed_log_steps(std::span<const HalfFate> fates,
                                         std::span<const std::uint8_t> groups) {
  const LifeTable all = life_table(fates);
  std::vector<LifeTable> tables(std::ranges::max(groups) + std::size_t{1});
  for (std::size_t half = 0; half < fates.size(); ++half) tables[groups[half]].add(fates[half]);
  std::vector<double> logs;
  for (const LifeTable& table : tables) {
    if (table.halves > 0) logs.push_back(std::log(mean_steps_without(all, table)));
  }
  return logs;
}

double jackknife_error(std::span<const double> first, std::span<const double> second,
                       std::size_t least_groups) {
  if (first.size() < least_groups) return INFINITY;
  const auto groups = static_cast<double>(first.size());
  double mean = 0;
  for (std::size_t i = 0; i < first.size(); ++i) mean += (first[i] - second[i]) / groups;
  double squares = 0;
  for (std::size_t i = 0; i < first.size(); ++i) squares += std::pow(first[i] - second[i] - mean, 2);
  return std::sqrt(squares * (groups - 1) / groups);
}

}  // namespace tracta::mri

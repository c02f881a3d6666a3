#include "mri/connectome/sift.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "base/core/failure.hpp"
#include "mri/connectome/descent.hpp"
#include "mri/tracts/weights.hpp"

namespace tracta::mri {
namespace {

constexpr double kPenaltyStrength = 0.1;
/// A lobe that its fibres fill to less than this share does not steer them.
constexpr double kLeastFilling = 0.1;
constexpr std::size_t kLeastIterations = 10;
constexpr std::size_t kMostIterations = 1000;
/// An iteration that gains less than this share of the first cost is the last.
constexpr double kLeastGain = 2.5e-5;

struct LobeTotals {
  double integral = 0;
  /// Of the lobes that some fibre meets.
  double reached_integral = 0;
  /// In millimetres.
  double length = 0;
};

LobeTotals totals_of(const LobeLengths& lengths, std::span<const Lobe> lobes) {
  LobeTotals totals;
  for (std::size_t lobe = 0; lobe < lobes.size(); ++lobe) {
    totals.integral += lobes[lobe].integral;
    totals.reached_integral += lengths.traffic[lobe] > 0 ? lobes[lobe].integral : 0;
    totals.length += static_cast<double>(lengths.traffic[lobe]) * lengths.unit;
  }
  return totals;
}

SiftModel sift_model(const LobeLengths& lengths, std::span<const Lobe> lobes, double mu) {
  SiftModel model{lengths};
  for (std::size_t lobe = 0; lobe < lobes.size(); ++lobe) {
    const double target = lobes[lobe].integral / (mu * lengths.unit);
    model.targets.push_back(target);
    model.steers.push_back(lengths.traffic[lobe] > 0 &&
                           static_cast<double>(lengths.traffic[lobe]) >= kLeastFilling * target);
    model.penalty_scale += kPenaltyStrength * target * target / static_cast<double>(lengths.fibres);
  }
  return model;
}

}  // namespace

void check_overlap(const LobeLengths& lengths, std::span<const Lobe> lobes, std::string_view fibres,
                   std::string_view fod, const Execution& execution) {
  if (!(lengths.whole_length > 0))
    throw file_error(fibres, "it holds no fibre of any length", "Give the tractogram of a whole brain");
  const LobeTotals totals = totals_of(lengths, lobes);
  if (totals.integral == 0) {
    throw file_error(fod, fmt::format("none of its FODs has a peak above {}", kLeastLobePeak),
                     "Give the white matter's FODs, as `tracta dwi fod` scales them");
  }
  const double inside = totals.length / lengths.whole_length;
  const std::string overlap =
      fmt::format("only {:.0f}% of its fibres' length lies in the FODs of {}", std::floor(100 * inside), fod);
  constexpr std::string_view kCure = "Check that the fibres were tracked on these FODs, in the same space";
  if (inside < 0.25) throw file_error(fibres, overlap, kCure);
  if (inside < 0.8) warn(execution, fmt::format("{}: {}. {}.", fibres, overlap, kCure));
  if (const double reached = totals.reached_integral / totals.integral; reached < 0.5) {
    warn(execution,
         fmt::format(
             "{}: its fibres reach only {:.0f}% of the fibre density in {}, so the weights mean little. "
             "Weigh a dense tractogram of the whole brain, and select bundles afterwards.",
             fibres, std::floor(100 * reached), fod));
  }
}

Weighting fit_weights(const LobeLengths& lengths, std::span<const Lobe> lobes, const Host& host) {
  const LobeTotals totals = totals_of(lengths, lobes);
  Weighting result{.mu = totals.integral / totals.length,
                   .lobes = lobes.size() - 1,
                   .fibres_outside = lengths.fibres_outside};
  const SiftModel model = sift_model(lengths, lobes, result.mu);
  const Descent step =
      host.backend == CpuBackend::simd ? simd_descent(model, host) : reference_descent(model);

  // A step tells the cost before it, so the one that shows the gain to be too small is not kept.
  std::vector<double> logs(lengths.places), next = logs;
  Progress progress(host.execution, "Weighing", 0);
  const double first_cost = step(next).misfit;
  for (double last_cost = first_cost; result.iterations < kMostIterations; progress.advance(1)) {
    logs = next;
    ++result.iterations;
    const SiftCost cost = step(next);
    result.misfit = first_cost > 0 ? cost.misfit / first_cost : 1;
    const double gain = last_cost - (cost.misfit + cost.penalty);
    if (result.iterations >= kLeastIterations && !(gain > kLeastGain * first_cost)) break;
    last_cost -= gain;
  }

  result.weights = std::move(next);
  result.weights.resize(lengths.fibres);
  for (const FibreBlock& block : lengths.blocks) {
    for (std::size_t place = 0; place < block.fibres.size(); ++place)
      result.weights[block.first_fibre + block.fibres[place]] = std::exp(logs[block.first_place + place]);
  }
  return result;
}

}  // namespace tracta::mri

namespace tracta {

Weighting weigh_fibres(const FibreSource& fibres, const Image& fod, const Execution& execution) {
  const Host host(execution);
  const mri::LobeMap map = mri::split_into_lobes(fod, "fod", host);
  const mri::LobeLengths lengths = mri::measure_lobe_lengths(mri::validated(fibres), map, host);
  mri::check_overlap(lengths, map.lobes, "fibres", "fod", execution);
  return mri::fit_weights(lengths, map.lobes, host);
}

}  // namespace tracta

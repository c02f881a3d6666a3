// The fit in plain double precision: least squares on the logarithm, weighted by the measured signal and then
// twice by the predicted one (Veraart and others, 2013).
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "mri/dti/fit_backends.hpp"
#include "mri/kurtosis/backends.hpp"

namespace tracta::mri {

bool fit_kurtosis_voxel(const KurtosisDesign& design, const VoxelBlock& block, std::size_t voxel) {
  std::vector<std::size_t> usable;
  double largest = 0;
  for (std::size_t k = 0; k < design.rows.size(); ++k) {
    const float sample = block.input(k)[voxel];
    if (!(sample >= kMinUsableSample && sample <= kMaxUsableSample)) continue;
    usable.push_back(k);
    largest = std::max<double>(largest, sample);
  }
  const auto measured = [&](std::size_t k) { return block.input(k)[voxel] / largest; };
  const auto weighted_by = [&](const auto& signal) {
    const double max_weight = std::exp2(kMaxLog2Weight);
    KurtosisEquations equations;
    for (const std::size_t k : usable)
      equations.add(design.rows[k], std::log(measured(k)), std::clamp(signal(k), 1 / max_weight, max_weight));
    return equations;
  };
  if (usable.size() < design.rows.size() &&
      !determines_kurtosis(weighted_by([](std::size_t) { return 1.0; })))
    return false;

  KurtosisRow x = weighted_by(measured).solution();
  const auto predicted = [&](std::size_t k) {
    return std::exp(std::inner_product(x.begin(), x.end(), design.rows[k].begin(), 0.0));
  };
  for (int round = 0; round < reweightings(FitMethod::iwls); ++round) x = weighted_by(predicted).solution();

  const double md = (x[0] + x[1] + x[2]) * design.units[0] / 3;
  std::array<float, kMkRow> terms{};
  for (std::size_t i = 0; i < terms.size(); ++i)
    terms[i] =
        static_cast<float>(x[i] * design.units[i] / (i < kDiffusionTerms ? 1 : md * md + kMinSquaredMd));
  if (!std::ranges::all_of(terms, [](float term) { return std::isfinite(term); })) return false;
  for (std::size_t i = 0; i < terms.size(); ++i) block.output(i)[voxel] = terms[i];
  return true;
}

BlockSolver reference_kurtosis_solver(const KurtosisDesign& design) {
  return [&design](const VoxelBlock& block) {
    std::size_t fitted = 0;
    for (std::size_t voxel = 0; voxel < block.voxels; ++voxel)
      fitted += fit_kurtosis_voxel(design, block, voxel) ? 1 : 0;
    return fitted;
  };
}

}  // namespace tracta::mri

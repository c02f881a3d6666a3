// The fit in plain double precision: log-linear least squares (Basser, Mattiello and LeBihan, 1994), weighted
// by the predicted signal (Veraart and others, 2013).
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "mri/dti/fit_backends.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

struct Equation {
  const Unknowns& row;
  double signal;
};

std::vector<Equation> usable_equations(const FitJob& job, std::size_t voxel) {
  std::vector<Equation> equations;
  equations.reserve(job.design.rows.size());
  for (std::size_t k = 0; k < job.design.rows.size(); ++k) {
    double signal = 0;
    read_samples(job.scan, job.design.volumes[k] * job.scan.grid.voxel_count() + voxel, {&signal, 1});
    if (signal >= kMinUsableSample && signal <= kMaxUsableSample)
      equations.push_back({job.design.rows[k], signal});
  }
  return equations;
}

double predicted_signal(const Unknowns& row, const Unknowns& solution) {
  return std::exp(std::inner_product(row.begin(), row.end(), solution.begin(), 0.0));
}

template <class Weight>
LeastSquares weighted_by(const std::vector<Equation>& equations, Weight weight) {
  LeastSquares system;
  for (const Equation& equation : equations)
    system.add(equation.row, std::log(equation.signal), weight(equation));
  return system;
}

}  // namespace

std::optional<VoxelFit> fit_voxel(const FitJob& job, std::size_t voxel) {
  std::vector<Equation> equations = usable_equations(job, voxel);
  // As shares of the largest, equal samples have logarithms of exactly 0, and give no tensor of rounding
  // errors.
  double largest = 0;
  for (const Equation& equation : equations) largest = std::max(largest, equation.signal);
  for (Equation& equation : equations) equation.signal /= largest;
  const LeastSquares unweighted = weighted_by(equations, [](const Equation&) { return 1.0; });
  if (!determines_tensor(unweighted)) return std::nullopt;

  const double max_weight = std::exp2(kMaxLog2Weight);
  const auto weight_of = [&](double signal) { return std::clamp(signal, 1 / max_weight, max_weight); };

  Unknowns x = unweighted.solution();
  if (job.method == FitMethod::iwls) {
    x = weighted_by(equations, [&](const Equation& e) { return weight_of(e.signal); }).solution();
  }
  for (int round = 0; round < reweightings(job.method); ++round) {
    x = weighted_by(equations, [&](const Equation& e) {
          return weight_of(predicted_signal(e.row, x));
        }).solution();
  }

  double squared_errors = 0;
  for (const Equation& e : equations) squared_errors += std::pow(e.signal - predicted_signal(e.row, x), 2);
  VoxelFit fit{
      .s0 = std::min<double>(largest * std::exp(x.back()), kMaxUsableSample),
      .residual = std::min<double>(
          largest * std::sqrt(squared_errors / static_cast<double>(equations.size())), kMaxUsableSample)};
  for (std::size_t i = 0; i < fit.tensor.size(); ++i) fit.tensor[i] = x[i] / job.design.b_scale;
  return fit;
}

std::size_t fit_reference(const FitJob& job, std::size_t first, std::size_t count) {
  std::size_t fitted = 0;
  for (std::size_t voxel = first; voxel < first + count; ++voxel) {
    if (job.mask != nullptr && job.mask[voxel] == 0) continue;
    const std::optional<VoxelFit> fit = fit_voxel(job, voxel);
    if (!fit) continue;
    ++fitted;
    measure_reference(fit->tensor, voxel, job.planes);
    if (float* const s0 = job.planes.plane(Map::s0)) s0[voxel] = static_cast<float>(fit->s0);
    if (float* const residual = job.planes.plane(Map::residual))
      residual[voxel] = static_cast<float>(fit->residual);
  }
  return fitted;
}

}  // namespace tracta::mri

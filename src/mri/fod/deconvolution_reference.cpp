// Both deconvolutions in plain double precision.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/math/cone_least_squares.hpp"
#include "mri/fod/deconvolution.hpp"

namespace tracta::mri {
namespace {

/// `solve` takes a voxel's samples, over the problem's unit, to its unknowns.
template <class Solve>
SolverMaker voxel_by_voxel(const Deconvolution& problem, const Solve& solve) {
  const BlockSolver solver = [&problem, solve](const VoxelBlock& block) {
    const auto fits_a_float = [](double value) {
      return std::abs(value) <= std::numeric_limits<float>::max();
    };
    std::size_t count = 0;
    std::vector<double> samples(problem.volumes.size());
    for (std::size_t voxel = 0; voxel < block.voxels; ++voxel) {
      for (std::size_t row = 0; row < samples.size(); ++row)
        samples[row] = block.input(row)[voxel] / problem.unit;
      if (!std::ranges::all_of(samples, fits_a_float)) continue;
      const std::vector<double> unknowns = solve(samples);
      if (!std::ranges::all_of(unknowns, fits_a_float)) continue;
      for (std::size_t row = 0; row < unknowns.size(); ++row)
        block.output(row)[voxel] = static_cast<float>(unknowns[row]);
      ++count;
    }
    return count;
  };
  return [solver] { return BlockSolver(solver); };
}

}  // namespace

SolverMaker csd_reference(const Deconvolution& problem) {
  const SoftConstraints soft(problem);
  const Matrix backward = transposed(problem.forward);
  const Matrix amplitudes = harmonic_matrix(problem.directions, problem.degree);
  return voxel_by_voxel(problem, [=](std::vector<double> samples) {
    for (double& sample : samples) sample = std::max(sample, 0.0);
    Matrix right(backward.rows(), 1);
    std::ranges::copy(backward * samples, right.values().begin());
    Matrix fod;
    std::vector<bool> is_penalised(amplitudes.rows());
    for (int round = 0; round < SoftConstraints::kMostRounds; ++round) {
      Matrix normal = soft.normal;
      for (std::size_t direction = 0; direction < amplitudes.rows(); ++direction) {
        if (!is_penalised[direction]) continue;
        const std::span<const double> y = amplitudes.row(direction);
        for (std::size_t i = 0; i < y.size(); ++i) {
          for (std::size_t j = 0; j < y.size(); ++j) normal(i, j) += soft.penalty * y[i] * y[j];
        }
      }
      fod = solved(normal, right);
      const std::vector<double> values = amplitudes * fod.values();
      bool has_changed = false;
      for (std::size_t direction = 0; direction < values.size(); ++direction) {
        if (is_penalised[direction] == (values[direction] < 0)) continue;
        is_penalised[direction] = values[direction] < 0;
        has_changed = true;
        if (round >= SoftConstraints::kFreeRounds) break;
      }
      if (!has_changed) break;
    }
    return std::vector(fod.values().begin(), fod.values().end());
  });
}

SolverMaker msmt_reference(const Deconvolution& problem) {
  const std::size_t directions = problem.directions.size();
  const std::size_t tissues = problem.unknowns() - problem.harmonics();
  Matrix constraints(directions + tissues, problem.unknowns());
  for (std::size_t row = 0; row < directions; ++row)
    harmonics_at(problem.directions[row], problem.degree, constraints.row(row));
  for (std::size_t tissue = 0; tissue < tissues; ++tissue)
    constraints(directions + tissue, problem.harmonics() + tissue) = 1;
  const ConeLeastSquares cone(ridged_normal(problem), constraints);
  const Matrix backward = transposed(problem.forward);
  return voxel_by_voxel(problem,
                        [=](const std::vector<double>& samples) { return cone.solve(backward * samples); });
}

}  // namespace tracta::mri

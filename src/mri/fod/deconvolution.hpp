// The equations of spherical deconvolution that every voxel of a scan shares, and the backends that solve
// them.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "base/device/placement.hpp"
#include "base/math/dense.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/dwi/voxel_blocks.hpp"
#include "mri/fod/harmonics.hpp"
#include "tracta/fod.hpp"

namespace tracta::mri {

/// The unknowns are the harmonics of white matter's FOD, and then the l = 0 term of each isotropic tissue.
struct Deconvolution {
  /// Each response has a row for each of `shells`. The first is white matter's.
  Deconvolution(std::span<const Gradient> gradients, std::span<const Shell> shells,
                std::span<const Response> responses, std::size_t fod_degree, std::span<const Vec3> axes);

  std::size_t harmonics() const { return harmonic_count(degree); }
  std::size_t unknowns() const { return forward.columns(); }

  std::size_t degree;
  /// Along which the FOD may not be negative.
  std::vector<Vec3> directions;
  /// The scan's, one for each row of `forward`.
  std::vector<std::size_t> volumes;
  /// White matter's l = 0 term in the first shell. Samples are divided by it, so that floats suit any scan.
  double unit;
  /// From the unknowns to the samples over `unit`.
  Matrix forward;
};

/// Single-shell CSD (Tournier, Calamante and Connelly, 2007) minimises |F·f − s|² + ridge · |f|² + penalty ·
/// Σ min(amplitude, 0)², with negative samples taken as 0. The weights are those of MRtrix3.
struct SoftConstraints {
  explicit SoftConstraints(const Deconvolution& problem);

  /// Each round penalises the directions that the last found negative. That can go round in circles, so after
  /// so many rounds only the first wrong direction changes, which cannot (Murty, 1974).
  static constexpr int kFreeRounds = 15;
  /// An amplitude that is 0 within rounding may change its sign for ever.
  static constexpr int kMostRounds = 150;

  /// FᵀF with the ridge.
  Matrix normal;
  double penalty;
};

/// FᵀF for multi-tissue CSD (Jeurissen and others, 2014), with a ridge that only keeps it from being
/// singular. That minimises |F·f − s|² where no amplitude and no tissue is negative.
Matrix ridged_normal(const Deconvolution& problem);

/// A block's inputs are the samples of `volumes`, and its outputs the unknowns. A voxel with a sample that is
/// not finite is left at 0, and is not counted. `problem` must outlive the solvers.
using SolverMaker = std::function<BlockSolver()>;

SolverMaker csd_reference(const Deconvolution& problem);
SolverMaker csd_simd(const Deconvolution& problem);
SolverMaker msmt_reference(const Deconvolution& problem);
SolverMaker msmt_simd(const Deconvolution& problem);

inline SolverMaker solver_for(const Deconvolution& problem, FodMethod method, CpuBackend backend) {
  if (method == FodMethod::csd) return (backend == CpuBackend::simd ? csd_simd : csd_reference)(problem);
  return (backend == CpuBackend::simd ? msmt_simd : msmt_reference)(problem);
}

}  // namespace tracta::mri

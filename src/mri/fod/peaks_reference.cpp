// Peaks in plain double precision, by a compass search that needs no derivative.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/math/algebra.hpp"
#include "mri/fod/axes.hpp"
#include "mri/fod/peaks.hpp"

namespace tracta::mri {
namespace {

struct Peak {
  Vec3 direction;
  double amplitude;
};

Peak climb(Peak peak, std::span<const double> fod, std::size_t degree) {
  constexpr int kBearings = 12;
  std::vector<double> harmonics(fod.size());
  for (double radians = 0.04; radians > 1e-6;) {
    const Vec3 from = peak.direction;
    const Vec3 east = normalised(cross(from, std::abs(from[0]) < 0.6 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
    const Vec3 north = cross(from, east);
    for (int bearing = 0; bearing < kBearings; ++bearing) {
      const double angle = 2 * std::numbers::pi * bearing / kBearings;
      const Vec3 to = normalised(from + radians * (std::cos(angle) * east + std::sin(angle) * north));
      harmonics_at(to, degree, harmonics);
      const double amplitude = std::inner_product(fod.begin(), fod.end(), harmonics.begin(), 0.0);
      if (amplitude > peak.amplitude * (1 + 1e-12)) peak = {to, amplitude};
    }
    if (peak.direction == from) radians /= 2;
  }
  return peak;
}

/// The largest first.
std::vector<Peak> peaks_of(std::span<const double> fod, const Matrix& on_axes, std::size_t degree) {
  const std::vector<double> amplitudes = on_axes * fod;
  const auto reaches = [&](std::size_t axis, double share) {
    const auto is_lower = [&](std::size_t other) { return share * amplitudes[other] < amplitudes[axis]; };
    return amplitudes[axis] > 0 && std::ranges::all_of(axis_neighbours()[axis], is_lower);
  };
  const auto is_summit = [&](std::size_t axis) { return reaches(axis, 1); };
  std::vector<Peak> peaks;
  if (std::ranges::all_of(fod.subspan(1), [](double term) { return term == 0; })) return peaks;
  for (std::size_t axis = 0; axis < amplitudes.size(); ++axis) {
    if (!is_summit(axis) &&
        (!reaches(axis, kShoulderShare) || std::ranges::any_of(axis_neighbours()[axis], is_summit)))
      continue;
    const Peak peak = climb({even_axes()[axis], amplitudes[axis]}, fod, degree);
    const auto is_same = [&](const Peak& other) {
      return std::abs(dot(other.direction, peak.direction)) > kSamePeakCosine;
    };
    if (std::ranges::none_of(peaks, is_same)) peaks.push_back(peak);
  }
  std::ranges::stable_sort(peaks, std::greater(), &Peak::amplitude);
  return peaks;
}

}  // namespace

SolverMaker peaks_reference(std::size_t degree) {
  const BlockSolver solver = [degree,
                              on_axes = harmonic_matrix(even_axes(), degree)](const VoxelBlock& block) {
    std::vector<double> fod(on_axes.columns());
    for (std::size_t voxel = 0; voxel < block.voxels; ++voxel) {
      for (std::size_t term = 0; term < fod.size(); ++term) fod[term] = block.input(term)[voxel];
      if (!std::ranges::all_of(fod, [](double value) { return std::isfinite(value); })) continue;
      const std::vector<Peak> peaks = peaks_of(fod, on_axes, degree);
      for (std::size_t rank = 0; rank < std::min(peaks.size(), kPeaks); ++rank) {
        const auto& [direction, amplitude] = peaks[rank];
        const double largest = std::ranges::max(direction, {}, [](double value) { return std::abs(value); });
        for (std::size_t axis = 0; axis < 3; ++axis)
          block.output(3 * rank + axis)[voxel] =
              static_cast<float>(std::copysign(amplitude, largest) * direction[axis]);
      }
    }
    return block.voxels;
  };
  return [solver] { return BlockSolver(solver); };
}

}  // namespace tracta::mri

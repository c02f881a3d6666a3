// What the backends of the search for peaks share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "mri/fod/deconvolution.hpp"

namespace tracta::mri {

inline constexpr std::size_t kPeaks = 3;
/// Two maxima whose directions have a larger cosine are one.
inline constexpr double kSamePeakCosine = 0.99;

/// A peak on the shoulder of a higher one may be too slight for any axis to stand above its neighbours. So
/// the search also starts from the axes that have this share of their highest neighbour, unless they are next
/// to one that does stand above.
inline constexpr float kShoulderShare = 0.95F;

/// For each of `even_axes`, those around it. One that has five names the last twice.
using AxisNeighbours = std::array<std::uint16_t, 6>;
const std::vector<AxisNeighbours>& axis_neighbours();

/// A block's inputs are the harmonics, and its outputs the peaks of `fod_peaks`, each with its largest
/// component positive. An FOD that is not finite, or the same in all directions, has none.
SolverMaker peaks_reference(std::size_t degree);
SolverMaker peaks_simd(std::size_t degree);

inline SolverMaker peak_finder(std::size_t degree, CpuBackend backend) {
  return (backend == CpuBackend::simd ? peaks_simd : peaks_reference)(degree);
}

}  // namespace tracta::mri

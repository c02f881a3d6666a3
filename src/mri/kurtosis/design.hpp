// The equations ln S = ln S0 − b·D(g) + b²·MD²·W(g) / 6 that every voxel of a scan shares (Jensen and others,
// 2005). D and W are the quadratic and the quartic form of the diffusion and the kurtosis tensor.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mri/dti/givens_qr.hpp"
#include "tracta/diffusion.hpp"

namespace tracta::mri {

inline constexpr std::size_t kDiffusionTerms = 6;
inline constexpr std::size_t kKurtosisTerms = 15;
/// Those of both tensors, and last ln S0.
inline constexpr std::size_t kKurtosisUnknowns = kDiffusionTerms + kKurtosisTerms + 1;

/// One of the distinct components of a symmetric tensor of rank 4.
struct QuarticTerm {
  std::array<std::size_t, 4> axes;
  /// How many orders of those axes there are.
  int copies;
};

/// In MRtrix3's order.
inline constexpr std::array<QuarticTerm, kKurtosisTerms> kQuarticTerms{{
    {{0, 0, 0, 0}, 1},
    {{1, 1, 1, 1}, 1},
    {{2, 2, 2, 2}, 1},
    {{0, 0, 0, 1}, 4},
    {{0, 0, 0, 2}, 4},
    {{0, 1, 1, 1}, 4},
    {{0, 2, 2, 2}, 4},
    {{1, 1, 1, 2}, 4},
    {{1, 2, 2, 2}, 4},
    {{0, 0, 1, 1}, 6},
    {{0, 0, 2, 2}, 6},
    {{1, 1, 2, 2}, 6},
    {{0, 0, 1, 2}, 12},
    {{0, 1, 1, 2}, 12},
    {{0, 1, 2, 2}, 12},
}};

using KurtosisEquations = GivensQr<kKurtosisUnknowns>;
using KurtosisRow = KurtosisEquations::Vector;

/// A row holds the bare monomials of √b·g, with b as a share of the highest. So many products of two entries
/// are equal, and the normal matrix has only 95 distinct sums.
struct KurtosisDesign {
  /// The scan's volumes that the fit uses, one for each row.
  std::vector<std::size_t> volumes;
  std::vector<KurtosisRow> rows;
  /// What each unknown is multiplied by to give its component of D, in mm²/s, or of MD²·W.
  KurtosisRow units{};
};

/// Equations of weight 1 determine the model where each of their pivots is above this. That of ln S0 is
/// higher, so that two shells whose b-values scatter a little do not pass for three.
constexpr double min_kurtosis_pivot(std::size_t unknown) {
  return unknown + 1 < kKurtosisUnknowns ? 1e-6 : 5e-3;
}
bool determines_kurtosis(const KurtosisEquations& equations);

/// `max_b`, or where that is 0, the highest b of the shells that KurtosisOptions describes.
double kurtosis_b_limit(std::span<const Gradient> gradients, double max_b);

/// Why the volumes with b up to `max_b` cannot determine kurtosis, if they cannot.
std::optional<std::string> why_no_kurtosis(std::span<const Gradient> gradients, double max_b);

/// Throws where they cannot.
KurtosisDesign make_kurtosis_design(std::span<const Gradient> gradients, double max_b);

}  // namespace tracta::mri

#pragma once

#include <array>
#include <cstddef>

#include "mri/dti/givens_qr.hpp"

namespace tracta::mri {

/// The six components of a tensor, and last the logarithm of the unweighted signal.
inline constexpr std::size_t kUnknowns = 7;
using Unknowns = std::array<double, kUnknowns>;

/// Equations determine a tensor where each pivot of their unweighted normal matrix is large enough.
/// The tensor's are measured against the largest of their diagonal entries.
inline constexpr double kMinTensorPivot = 1e-4;
/// One unweighted volume gives 1. A single shell whose b-values differ by a percent gives far less.
inline constexpr double kMinSignalPivot = 0.05;

using LeastSquares = GivensQr<kUnknowns>;

/// For equations of weight 1.
bool determines_tensor(const LeastSquares& equations);

}  // namespace tracta::mri

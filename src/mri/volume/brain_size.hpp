#pragma once

#include "tracta/image.hpp"

namespace tracta::mri {

/// What a length that suits a human brain is multiplied by, to two figures: 1 for a person of any age, about
/// 0.4 for a macaque and 0.08 for a mouse. It goes by the longest side of `mask`, or of `grid` where that is
/// null.
double brain_scale(const Grid& grid, const Mask* mask);

/// Rounds to that many significant figures.
double to_figures(double value, int figures);

}  // namespace tracta::mri

// The equations ln S = ln S0 − b·gᵀDg that every voxel of a scan shares.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mri/dti/least_squares.hpp"
#include "tracta/diffusion.hpp"

namespace tracta::mri {

/// The unknowns are `b_scale · D` (xx yy zz xy xz yz) and ln S0, so all are near 1.
struct Design {
  /// The scan's volumes that the fit uses, one for each row.
  std::vector<std::size_t> volumes;
  /// The largest b among them, in s/mm².
  double b_scale = 0;
  std::vector<Unknowns> rows;
  /// By columns: the unweighted solution is the sum of each ln S times its entry here.
  std::vector<Unknowns> pseudo_inverse;
};

/// Lower shells are taken to measure perfusion. Tissue fades too little in them to give a tensor.
inline constexpr double kMinTissueShell = 250;

/// Why the volumes with b up to `max_b` cannot determine a tensor, if they cannot.
std::optional<std::string> why_undetermined(std::span<const Gradient> gradients, double max_b);

/// `max_b`, or where that is 0, the highest b of the shells that FitOptions describes.
double b_limit(std::span<const Gradient> gradients, double max_b);

/// Throws where the volumes cannot determine a tensor.
Design make_design(std::span<const Gradient> gradients, double max_b);

}  // namespace tracta::mri

// Diffeomorphic registration: small smooth steps, each composed with the warp so far, from coarse to fine.
#pragma once

#include "mri/registration/local_correlation.hpp"

namespace tracta::mri {

/// Lengths are in the voxels of each level.
struct Stiffness {
  /// Of the Gaussian over which a step's equations are pooled.
  double pooling = 0;
  /// Of the Gaussian that smooths the whole warp after each step.
  double smoothing = 0;
  /// The information that a voxel must give for half a step to be taken.
  double damping = 0;
};

struct DeformationSearch {
  /// From the fixed world to the moving one.
  Affine affine;
  /// The finest detail that counts, in the fixed image.
  double spacing_mm = 0;
  Stiffness stiffness;
  /// Whether one image is brighter wherever the other is.
  bool is_rising = false;
};

/// The images at one resolution.
LocalCorrelation correlation_at(const Pyramid& moving, const Pyramid& fixed, const Affine& affine,
                                double spacing_mm, double blur, const Host& host);

/// The displacement field in the fixed space that comes before the affine. It does not fold.
Image find_deformation(const Pyramid& moving, const Pyramid& fixed, const DeformationSearch& search,
                       const Host& host);

/// Smooths the shifts round any place where they squeeze space to nearly nothing, until none is left.
void unfold(CellShifts& shifts, const Size& size, const Host& host);

}  // namespace tracta::mri

// Diffeomorphic registration: small smooth steps, each composed with the warp so far, from coarse to fine.
#pragma once

#include "mri/registration/likeness.hpp"
#include "mri/registration/local_correlation.hpp"

namespace tracta::mri {

struct DeformationSearch {
  /// From the fixed world to the moving one.
  Affine affine;
  /// The finest detail that counts, in the fixed image.
  double spacing_mm = 0;
  /// Under the affine.
  Likeness likeness;
  /// Then the warp is stiff, however well the images agree.
  bool is_to_template = false;
};

/// The voxels of a grid in the fixed space that lie in both heads.
Mask shared_head(const Pyramid& moving, const Pyramid& fixed, const Affine& affine, const Grid& grid);

/// The images at one resolution.
LocalCorrelation correlation_at(const Pyramid& moving, const Pyramid& fixed, const Affine& affine,
                                double spacing_mm, const Host& host);

/// The displacement field in the fixed space that comes before the affine. It does not fold.
Image find_deformation(const Pyramid& moving, const Pyramid& fixed, const DeformationSearch& search,
                       const Host& host);

/// Smooths the shifts round any place where they squeeze space to nearly nothing, until none is left.
void unfold(CellShifts& shifts, const Size& size, const Host& host);

}  // namespace tracta::mri

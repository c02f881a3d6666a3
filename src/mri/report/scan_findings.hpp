// The checks at the head of a scan's report. docs/pictures.md gives their limits to users.
#pragma once

#include <span>

#include "base/plot/html.hpp"
#include "mri/dti/volume_residuals.hpp"
#include "mri/tracking/gradient_check.hpp"
#include "tracta/dti.hpp"
#include "tracta/tracking.hpp"

namespace tracta::report {

Finding gradients_finding(const GradientCheck& check, bool fixed);
Finding volumes_finding(const ScanResiduals& residuals);
Finding mask_finding(const Mask& mask, const FitResult& fit);
/// Of the fitted voxels.
Finding tissue_finding(std::span<const float> fa, std::span<const float> md);
Finding directions_finding(std::span<const Gradient> gradients);
Finding fibres_finding(const TrackSummary& tracking);

/// The largest angle, in degrees, from any axis to the nearest weighted direction.
double largest_gap_degrees(std::span<const Gradient> gradients);

}  // namespace tracta::report

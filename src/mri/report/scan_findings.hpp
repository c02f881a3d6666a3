// The checks at the head of a scan's report. docs/pictures.md gives their limits to users. `scale` is
// the `brain_scale`.
#pragma once

#include <span>

#include "base/plot/html.hpp"
#include "mri/dti/volume_residuals.hpp"
#include "mri/tracking/gradient_check.hpp"
#include "tracta/dti.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

/// A table that was found wrong has been mended.
plot::Finding gradients_finding(const std::optional<GradientCheck>& checked);
plot::Finding volumes_finding(const ScanResiduals& residuals);
plot::Finding mask_finding(const Mask& mask, const FitResult& fit, double scale);
/// Of the fitted voxels.
plot::Finding tissue_finding(std::span<const float> fa, std::span<const float> md);
plot::Finding directions_finding(std::span<const Gradient> gradients);
plot::Finding fibres_finding(const TrackSummary& tracking, double scale);

/// The largest angle, in degrees, from any axis to the nearest weighted direction.
double largest_gap_degrees(std::span<const Gradient> gradients);

}  // namespace tracta::mri

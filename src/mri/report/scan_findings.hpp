// The checks at the head of a scan's report. docs/quality.md gives their limits to users. `scale` is
// the `brain_scale`.
#pragma once

#include <span>

#include "mri/dti/volume_residuals.hpp"
#include "mri/report/check.hpp"
#include "mri/tracking/gradient_check.hpp"
#include "tracta/dti.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

/// A table that was found wrong has been mended.
Check gradients_finding(const std::optional<GradientCheck>& checked);
Check volumes_finding(const ScanResiduals& residuals);
/// Of the fitted voxels. `b` is the highest that the fit used.
Check tissue_finding(std::span<const float> fa, std::span<const float> md, double b);
/// The same voxels, of a whole brain. Free water diffuses alike in everyone, so it shows a wrong b.
Check fluid_finding(std::span<const float> md, double b, double scale);
Check anisotropy_finding(std::span<const float> fa);
/// Empty where the scan does not show its noise.
Check noise_finding(std::optional<double> signal_to_noise);
Check directions_finding(std::span<const Gradient> gradients);
Check fibres_finding(const TrackSummary& tracking, double scale);

/// The largest angle, in degrees, from any axis to the nearest weighted direction.
double largest_gap_degrees(std::span<const Gradient> gradients);

}  // namespace tracta::mri

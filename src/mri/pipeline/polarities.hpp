// Settles how a scan and its reversed series were phase encoded, and whether they can be undistorted.
#pragma once

#include <optional>
#include <string>

#include "mri/pipeline/clean_settings.hpp"

namespace tracta::mri {

struct Polarities {
  /// With a phase encoding for each volume, where the distortion can be corrected from it.
  std::optional<Scan> reversed;
  /// Why it cannot be, in a sentence. Empty where it can, from `reversed` or from the scan's own volumes.
  std::string why_not;
  /// Without the sign or the readout time the distortion can still be undone, but the field is not known in
  /// Hz.
  bool knows_field = true;
};

/// Puts the settings' phase encoding into the scan's acquisition.
void apply_encoding_settings(Scan& scan, const std::optional<Scan>& reversed, const CleanSettings& settings);

/// Refuses a `given` series that cannot serve. Where it corrects, it gives every volume a sign and a readout
/// time.
Polarities settle_polarities(Scan& scan, std::optional<Scan> given, const CleanSettings& settings, Job& job);

/// The first unweighted volume that was encoded the other way from the reference volume, if there is one.
std::optional<std::size_t> opposite_volume(std::span<const Gradient> gradients,
                                           std::span<const PhaseEncoding> encodings);

}  // namespace tracta::mri

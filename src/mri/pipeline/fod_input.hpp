// FODs to track on or to weigh fibres by, from an image of them or from a scan.
#pragma once

#include <memory>
#include <vector>

#include "mri/pipeline/fod_step.hpp"

namespace tracta::mri {

struct FodInput {
  /// MRtrix3's harmonics in world axes, of any degree that `validate_fods` takes, as float32.
  Image fod;
  /// Where fibres may go; null for everywhere.
  std::shared_ptr<const Mask> mask;
  /// Of the fit, if there was one.
  Summary summary;
  /// The `input_checksum` of the FODs or the scan.
  std::uint32_t checksum = 0;
};

/// Whether it has a gradient table. One that was only found, and does not fit an image with the volumes of
/// FODs, is taken to be another image's, as where BIDS lets a result inherit its scan's.
bool is_scan_rather_than_fods(const ImageHeader& header, const GradientSource& gradients);

/// The automatic mask is where the FODs are not zero. Refuses an image whose values cannot be harmonics.
FodInput load_fods(const ImageHeader& header, const RegionSource& mask, Job& job);

/// The same, or a fit where the header is a scan's. The mask is then where fibres may go, however small.
FodInput load_or_fit_fods(const ImageHeader& header, const GradientSource& gradients,
                          const FodSettings& settings, Job& job);

}  // namespace tracta::mri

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
  /// As in FodResult, where there was a fit.
  std::vector<Image> tissues;
};

/// Whether its volumes fit a degree of harmonics, and nothing says that it is a scan or holds tensors.
bool could_hold_fods(const ImageHeader& header, const GradientSource& gradients = {});

/// The automatic mask is where the FODs are not zero. Refuses an image whose values cannot be harmonics.
FodInput load_fods(const ImageHeader& header, const RegionSource& mask, Job& job);

/// The same, or a fit where the header is a scan's.
FodInput load_or_fit_fods(const ImageHeader& header, const GradientSource& gradients,
                          const FodSettings& settings, Job& job);

}  // namespace tracta::mri

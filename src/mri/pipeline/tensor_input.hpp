// The field to track through, from a tensor image or from a scan.
#pragma once

#include <memory>
#include <optional>

#include "mri/pipeline/fit_step.hpp"
#include "mri/volume_io/tensor_file.hpp"

namespace tracta::mri {

struct TensorInput {
  /// xx yy zz xy xz yz in world axes, as float32.
  Image tensor;
  /// Where fibres may go; null for everywhere.
  std::shared_ptr<const Mask> mask;
  /// Of the fit, if there was one.
  Summary summary;
};

/// The automatic mask is where the tensors are not zero.
TensorInput load_tensors(const ImageHeader& header, std::optional<TensorLayout> layout,
                         const RegionSource& mask, Job& job);

/// The same, or a fit where the header is a scan's.
TensorInput load_or_fit_tensors(const ImageHeader& header, std::optional<TensorLayout> layout,
                                const GradientSource& gradients, const FitSettings& settings, Job& job);

}  // namespace tracta::mri

// The field that a command tracks through, from a tensor image or from a scan.
#pragma once

#include <memory>

#include "app/cli/session.hpp"
#include "mri/volume_io/image_header.hpp"

namespace tracta::app {

struct TensorInput {
  /// xx yy zz xy xz yz in world axes, as float32.
  Image tensor;
  /// Where fibres may go; null for everywhere.
  std::shared_ptr<const Mask> mask;
};

/// --mask, --tensor-layout and the gradient options.
Parameters tensor_input_parameters();

/// Reads a tensor image, or fits a scan by iwls.
TensorInput load_tensor_input(Session& session, const mri::ImageHeader& header);

}  // namespace tracta::app

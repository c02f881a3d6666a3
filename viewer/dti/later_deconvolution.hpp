#pragma once

#include <vector>

#include "viewer/dti/scene.hpp"

namespace tracta::viewer {

/// Reads the scan again when it is called, just as `dwi track` would, so that no samples are held until then.
/// It refuses if one of `inputs`, the files that the tensors came from, has changed since now.
/// `scan` may also be an image of FODs, which is then only read.
FodMaker later_deconvolution(const mri::ImageHeader& scan, const mri::GradientSource& gradients,
                             const mri::FodSettings& settings, const std::vector<Path>& inputs,
                             const Execution& execution);

}  // namespace tracta::viewer

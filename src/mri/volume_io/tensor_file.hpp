// Tensor and vector images between their files' conventions and ours: xx yy zz xy xz yz, in world axes.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/core/outputs.hpp"
#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

enum class TensorLayout { mrtrix, fsl, dipy, symmatrix, ants };
inline constexpr std::array<std::string_view, 5> kTensorLayoutNames{"mrtrix", "fsl", "dipy", "symmatrix",
                                                                    "ants"};

bool could_hold_tensors(const ImageHeader& header);

/// A NRRD that names its kind of tensor is read by that. Otherwise `layout` decides. Without one, NIfTI's
/// SYMMATRIX is refused unless it states its axes or they cannot matter, and six plain volumes are taken as
/// MRtrix's, unless their values plainly follow another order.
Image read_tensors(const ImageHeader& header, std::optional<TensorLayout> layout, const Execution& execution);

/// The six volumes as that layout has them.
Image in_layout(const Image& tensors, TensorLayout layout);

/// A NRRD is always a 3D-symmetric-matrix in world axes, and a .mif in MRtrix's layout.
void write_tensors(OutputFile& file, const Image& tensors, TensorLayout layout, const Execution& execution,
                   const ImageSpace& space = {});

/// Three volumes, in world axes.
Image read_vectors(const ImageHeader& header, const Execution& execution);

}  // namespace tracta::mri

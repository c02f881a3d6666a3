// What the volumes of an image hold, and so whether they must be turned when it is carried to another space.
#pragma once

#include <array>
#include <string_view>

#include "mri/volume_io/image_header.hpp"

namespace tracta::mri {

/// `vectors` are in world axes, and `fsl_vectors` in those of a bvec file.
enum class Contents { automatic, scalars, vectors, fsl_vectors, tensors };
inline constexpr std::array<std::string_view, 5> kContentsNames{"auto", "scalars", "vectors", "fsl-vectors",
                                                                "tensors"};

/// From the header and the values. Refuses directions that cannot be turned, and an image that leaves the
/// matter in doubt. `option` is what the user may set instead.
Contents recognise_contents(const ImageHeader& header, const Image& image, std::string_view option);

/// Whether most voxels that are not 0 hold the same whole number as their neighbours.
bool looks_like_labels(const Image& image);

}  // namespace tracta::mri

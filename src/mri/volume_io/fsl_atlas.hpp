// The XML files that describe FSL's atlases.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/io/byte_reader.hpp"

namespace tracta::mri {

/// The name of each value in the atlas's image of labels, which for a probabilistic atlas is its summary
/// (maxprob) image.
std::map<std::int64_t, std::string> read_fsl_atlas(ByteReader& input);

}  // namespace tracta::mri

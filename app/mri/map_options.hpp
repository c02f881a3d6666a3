// The maps that a command samples.
#pragma once

#include <string>
#include <vector>

#include "app/cli/session.hpp"
#include "mri/tracts/measures.hpp"

namespace tracta::app {

/// The option --map.
Parameter map_parameter(bool required);

struct NamedMaps {
  std::vector<std::string> names;
  std::vector<mri::MapSampler> samplers;
};

NamedMaps load_maps(Session& session);

/// Refuses an image of several volumes.
Image load_scalar_image(Session& session, const Path& path);

/// Where `sampled` is less than `wanted`.
void warn_of_missing_samples(const Session& session, const Path& fibres, std::string_view map,
                             std::uint64_t sampled, std::uint64_t wanted);

}  // namespace tracta::app

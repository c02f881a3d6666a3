#include "app/mri/map_options.hpp"

#include <fmt/core.h>

#include "app/cli/tables.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"

namespace tracta::app {

Parameter map_parameter(bool required) {
  return {.name = "--map",
          .value = "NAME=FILE",
          .help = "An image to sample, and its name in the table",
          .required = required,
          .repeats = true};
}

NamedMaps load_maps(Session& session) {
  NamedMaps maps;
  for (const auto& [name, file] : named_values(session, "--map", "fa=fit/fa.nii.gz")) {
    maps.names.push_back(name);
    maps.samplers.emplace_back(load_scalar_image(session, file));
  }
  return maps;
}

Image load_scalar_image(Session& session, const Path& path) {
  const mri::ImageHeader header = load_header(session, path);
  if (header.image.volumes != 1) {
    throw file_error(path, fmt::format("it has {} volumes", header.image.volumes),
                     "Give an image of one number a voxel");
  }
  return load_image(session, header);
}

void warn_of_missing_samples(const Session& session, const Path& fibres, std::string_view map,
                             std::uint64_t sampled, std::uint64_t wanted) {
  if (sampled == wanted) return;
  warn(session.execution(),
       fmt::format(
           "{}: {} of {} points lie outside the map {}, or beside a voxel without a value, and are left out.",
           fibres.string(), with_commas(wanted - sampled), with_commas(wanted), excerpt(map)));
}

}  // namespace tracta::app

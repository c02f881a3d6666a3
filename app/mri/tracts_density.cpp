#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/tracts/density.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::app {
namespace {

void run_tracts_density(Session& session) {
  const Arguments& arguments = session.arguments();
  const Path destination = arguments.text("-o");
  const auto upsample =
      static_cast<unsigned>(arguments.given("--upsample") ? arguments.integer("--upsample", 1, 1000) : 0);
  mri::check_image_extension(destination);
  mri::Job job = job_of(session);
  const mri::ImageHeader reference = mri::load_header(arguments.text("--reference"), job);
  const Grid& grid = reference.image.grid;
  const std::string input = arguments.text("IN");
  const auto weights = given_weights(session);
  const mri::FibreSource source = mri::with_weights(
      mri::matched_with_images(fibre_source(session, input, "Counting"), job), weights.get(), input);
  OutputFile& output = session.outputs().create(destination);

  const mri::Density density = upsample > 0
                                   ? mri::map_density_at_points(source, grid, upsample, session.execution())
                                   : mri::map_density(source, grid, session.execution());
  mri::write_image(output, density.image, session.execution(), mri::VolumeKind::unspecified, reference.space);

  if (density.points_outside > 0) {
    warn(session.execution(), fmt::format("{} of {} points lie outside the grid of {}, and are not counted.",
                                          with_commas(density.points_outside), with_commas(density.points),
                                          arguments.text("--reference")));
  }
  session.summary().update(
      {{"fibres", density.fibres}, {"points", density.points}, {"points_outside", density.points_outside}});
  session.say(fmt::format("Counted {} into {}.", count_of(density.fibres, "fibre"), destination.string()));
}

}  // namespace

Command tracts_density_command() {
  return {
      .name = "tracts density",
      .summary = "Count the fibres in each voxel, or sum their weights",
      .example = "tracta tracts density bundle.tck --reference fit/fa.nii.gz -o density.nii.gz",
      .parameters =
          fibre_input_parameters(false) +
          Parameters{
              {.name = "--reference",
               .value = "IMAGE",
               .help = "The image whose grid the map takes",
               .required = true},
              {.name = "-o",
               .value = "OUT",
               .help = "The image to write: " + mri::kImageExtensions,
               .required = true},
              {"--upsample", "N",
               "Count only at points, after cutting each step into N parts (default: count all along it)"},
              weights_parameter(),
          },
      .run = run_tracts_density,
  };
}

}  // namespace tracta::app

#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/inputs.hpp"
#include "mri/pipeline/warp_step.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::app {
namespace {

void refuse_warp_options(const Arguments& arguments, std::initializer_list<const char*> options,
                         std::string_view kind) {
  for (const char* const option : options) {
    if (arguments.given(option))
      throw UsageError(fmt::format("{} is only for {}. Leave it out.", option, kind));
  }
}

mri::PlacedTransform given_transform(const Arguments& arguments, mri::Cargo cargo, mri::Job& job) {
  return mri::load_transform(arguments.text("--transform"), arguments.given("--inverse"), cargo, job);
}

void warp_fibre_file(Session& session, mri::Job& job) {
  const Arguments& arguments = session.arguments();
  refuse_warp_options(arguments, {"--labels", "--holds", "--tensor-layout"}, "images");
  OutputFile& output = create_fibre_output(session);
  const mri::Transform transform = given_transform(arguments, mri::Cargo::fibres, job).transform;
  const Path input = arguments.text("IN");
  const auto reader = mri::open_fibres(input, job.execution, {given_vtk_space(session), transform.moving});
  tell(session,
       mri::warp_fibres(input, *reader, transform, output,
                        {.grid = transform.fixed, .vtk_5_1 = arguments.text("--vtk-version") == "5.1"}, job));
}

void warp_image_file(Session& session, mri::Job& job) {
  const Arguments& arguments = session.arguments();
  refuse_warp_options(arguments, {"--vtk-space", "--vtk-version"}, "fibres");
  mri::check_image_extension(arguments.text("-o"));
  mri::WarpSettings settings{arguments.given("--labels"), arguments.choice<mri::Contents>("--holds")};
  if (arguments.given("--tensor-layout"))
    settings.tensor_layout = arguments.choice<mri::TensorLayout>("--tensor-layout");
  const mri::ImageHeader header = mri::load_header(arguments.text("IN"), job);
  OutputFile& output = session.outputs().create(arguments.text("-o"));
  const mri::WarpedImage warped =
      mri::warp_image(header, given_transform(arguments, mri::Cargo::images, job), settings, job);
  mri::write_warped(output, warped, job);
  tell(session, warped.summary);
}

void run_warp(Session& session) {
  mri::Job job = job_of(session);
  const Path input = session.arguments().text("IN"), output = session.arguments().text("-o");
  const bool are_fibres = mri::has_fibre_extension(input) ||
                          (mri::has_fibre_extension(output) && !mri::has_image_extension(input));
  (are_fibres ? warp_fibre_file : warp_image_file)(session, job);
  session.say(fmt::format("Wrote {}.", output.string()));
}

}  // namespace

Command warp_command() {
  return {
      "warp",
      "Carry an image, labels, fibres, tensors or vectors through a registration",
      "tracta warp aparc.nii.gz --transform to_t1 --inverse --labels -o labels.nii.gz",
      {{.name = "IN",
        .help = "An image or fibres, in the space of the registration's MOVING",
        .required = true},
       {.name = "--transform",
        .value = "DIR",
        .help = "The folder that `tracta register` wrote",
        .required = true},
       {.name = "-o",
        .value = "OUT",
        .help = "The file to write: an image on the grid of FIXED, or fibres",
        .required = true},
       {.name = "--inverse", .help = "Carry it from the space of FIXED to that of MOVING"},
       {.name = "--labels",
        .help = "Take each value from the nearest voxel, so that labels and masks stay whole"},
       {"--holds",
        "WHAT",
        "What the volumes are. Vectors and tensors are turned, and auto refuses an image that is in doubt",
        "auto",
        {mri::kContentsNames.begin(), mri::kContentsNames.end()}},
       {.name = "--tensor-layout",
        .value = "L",
        .help = "The order and axes of tensors in IN and OUT (default: mrtrix, or what the header says)",
        .choices = {mri::kTensorLayoutNames.begin(), mri::kTensorLayoutNames.end()}},
       vtk_space_parameter(),
       vtk_version_parameter()},
      run_warp};
}

}  // namespace tracta::app

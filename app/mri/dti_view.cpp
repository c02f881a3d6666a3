#include <fmt/core.h>

#include "app/cli/viewer_options.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume_io/tensor_file.hpp"
#include "viewer/dti/routes.hpp"

namespace tracta::app {
namespace {

/// A value that names a file, perhaps with a label, made to work from any folder.
std::string anchored(const std::string& value) {
  if (lower_case(value) == "auto" || lower_case(value) == "none") return value;
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(value, ignored) ||
                       std::filesystem::is_regular_file(value.substr(0, value.rfind(':')), ignored);
  return is_file ? std::filesystem::absolute(value).string() : value;
}

/// The start of a command that loads the same input in the same way.
std::string loading_command(const Arguments& arguments, bool is_field) {
  std::string command = is_field ? "tracta flow " : "tracta dti track ";
  command += shell_word(std::filesystem::absolute(arguments.text("INPUT")).string());
  for (const Parameter& parameter : tensor_input_parameters()) {
    if (!arguments.given(parameter.name)) continue;
    if (is_field) throw UsageError(parameter.name + " is for a scan or a tensor image, not a vector field.");
    command += " " + parameter.name;
    if (!parameter.value.empty()) command += "=" + shell_word(anchored(arguments.text(parameter.name)));
  }
  if (arguments.given("--device")) command += " --device " + shell_word(arguments.text("--device"));
  return command;
}

viewer::Scene load_scene(Session& session, const mri::ImageHeader& header, bool is_field) {
  if (header.image.grid.voxel_count() > viewer::kMaxSceneVoxels) {
    throw file_error(header.path,
                     fmt::format("the viewer shows up to {} voxels", with_commas(viewer::kMaxSceneVoxels)),
                     "Crop or resample the image");
  }
  if (is_field) return {mri::read_vectors(header, session.execution()), session.execution()};
  mri::Job job = job_of(session);
  const mri::TensorInput input = load_tensor_input(session, header, job);
  return {input.tensor, input.mask, session.execution()};
}

void run_dti_view(Session& session) {
  const Arguments& arguments = session.arguments();
  const std::uint16_t port = port_of(arguments);
  const std::uint64_t seeds =
      arguments.given("--seeds") ? arguments.integer("--seeds", 1, viewer::kMaxRequestSeeds) : 0;
  mri::Job job = job_of(session);
  const mri::ImageHeader header = load_scan_header(arguments, "INPUT", job);
  const bool is_field = header.image.volumes == 3;
  const viewer::SceneSource source{header.path.filename(),
                                   loading_command(arguments, is_field),
                                   {arguments.texts("--tracts").begin(), arguments.texts("--tracts").end()},
                                   seeds,
                                   given_vtk_space(session)};
  // What would fail is refused before the long work.
  for (const Path& file : source.fibre_files)
    mri::open_fibres(file, session.execution(), {source.vtk_space, header.image.grid});
  const auto server = viewer::listen_on_loopback(port);

  const viewer::Scene scene = load_scene(session, header, is_field);
  const viewer::Routes routes = viewer::dti_routes(scene, source, session.execution());
  announce(session, *server);
  server->serve(routes, *session.execution().cancel);
}

}  // namespace

Command dti_view_command() {
  return {
      "dti view", "Explore fibres live in the browser", "tracta dti view dwi.nii.gz",
      Parameters{
          {.name = "INPUT", .help = "A diffusion scan, a tensor image or a vector field", .required = true},
          {"--seeds", "N", "Seeds of the first bundle (default: 2000, or 200 in a vector field)"},
          {.name = "--tracts", .value = "FILE", .help = "Show these fibres from the start", .repeats = true},
          vtk_space_parameter(),
      } + viewer_parameters() +
          tensor_input_parameters(),
      run_dti_view};
}

}  // namespace tracta::app

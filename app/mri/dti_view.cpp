#include <fmt/core.h>

#include <algorithm>

#include "app/cli/viewer_options.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume_io/tensor_file.hpp"
#include "viewer/dti/later_deconvolution.hpp"
#include "viewer/dti/routes.hpp"

namespace tracta::app {
namespace {

using viewer::SceneKind;

/// A value that names a file, perhaps with a label, made to work from any folder.
std::string anchored(const std::string& value) {
  if (lower_case(value) == "auto" || lower_case(value) == "none") return value;
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(value, ignored) ||
                       std::filesystem::is_regular_file(value.substr(0, value.rfind(':')), ignored);
  return is_file ? std::filesystem::absolute(value).string() : value;
}

SceneKind kind_of_input(const mri::ImageHeader& header, const mri::GradientSource& gradients) {
  if (header.image.volumes == 3) return SceneKind::field;
  if (mri::could_hold_tensors(header)) return SceneKind::tensor;
  const bool is_scan = mri::is_scan_rather_than_fods(header, gradients);
  return is_scan || header.image.volumes < 6 ? SceneKind::scan : SceneKind::fod;
}

/// The options of the input that `dwi track` shares. Its own --method is another.
Parameters fod_input_parameters() {
  return Parameters{{.name = "--mask", .value = "FILE"}} + gradient_parameters() + table_check_parameters();
}

void refuse_unused_options(const Arguments& arguments, SceneKind kind) {
  for (const Parameter& parameter : tensor_input_parameters()) {
    if (!arguments.given(parameter.name)) continue;
    if (kind == SceneKind::field)
      throw UsageError(parameter.name + " is for a scan or a tensor image, not a vector field.");
    if (kind == SceneKind::fod && parameter.name != "--mask")
      throw UsageError(parameter.name + " is for a scan or a tensor image, not FODs.");
  }
}

std::optional<Algorithm> given_algorithm(const Arguments& arguments, SceneKind kind) {
  if (!arguments.given("--algorithm")) return std::nullopt;
  const auto algorithm = arguments.choice<Algorithm>("--algorithm");
  if (std::ranges::count(viewer::algorithms_of(kind), algorithm) > 0) return algorithm;
  throw UsageError(fmt::format("--algorithm {} needs a scan or {} image.", viewer::name_of(algorithm),
                               algorithm == Algorithm::tensor ? "a tensor" : "an FOD"));
}

/// The start of a command that loads the same input in the same way.
std::string loading_command(std::string_view name, const Parameters& parameters, const Arguments& arguments) {
  std::string command = fmt::format("tracta {} {}", name,
                                    shell_word(std::filesystem::absolute(arguments.text("INPUT")).string()));
  for (const Parameter& parameter : parameters) {
    if (!arguments.given(parameter.name)) continue;
    command += " " + parameter.name;
    if (!parameter.value.empty()) command += "=" + shell_word(anchored(arguments.text(parameter.name)));
  }
  if (arguments.given("--device")) command += " --device " + shell_word(arguments.text("--device"));
  return command;
}

viewer::Scene load_scene(Session& session, const mri::ImageHeader& header, SceneKind kind, mri::Job& job) {
  if (header.image.grid.voxel_count() > viewer::kMaxSceneVoxels) {
    throw file_error(header.path,
                     fmt::format("the viewer shows up to {} voxels", with_commas(viewer::kMaxSceneVoxels)),
                     "Crop or resample the image");
  }
  const Arguments& arguments = session.arguments();
  // The scene works on after the terminal has shown the address, so it draws no progress bar.
  Execution quiet = session.execution();
  quiet.on_progress = nullptr;
  const mri::FodSettings settings{.mask = {arguments.text("--mask")}, .table_check = table_check(arguments)};
  if (kind == SceneKind::field) return {mri::read_vectors(header, session.execution()), quiet};
  if (kind == SceneKind::fod) return {mri::load_or_fit_fods(header, {}, settings, job), quiet};
  const mri::TensorInput input = load_tensor_input(session, header, job);
  if (kind == SceneKind::tensor) return {input.tensor, input.mask, nullptr, quiet};
  return {input.tensor, input.mask,
          viewer::later_deconvolution(header, gradient_source(arguments), settings, job.inputs, quiet),
          quiet};
}

void run_dti_view(Session& session) {
  const Arguments& arguments = session.arguments();
  const std::uint16_t port = port_of(arguments);
  const std::uint64_t seeds =
      arguments.given("--seeds") ? arguments.integer("--seeds", 1, viewer::kMaxRequestSeeds) : 0;
  mri::Job job = job_of(session);
  const mri::ImageHeader header = load_scan_header(arguments, "INPUT", job);
  const SceneKind kind = kind_of_input(header, gradient_source(arguments));
  refuse_unused_options(arguments, kind);
  const viewer::SceneSource source{
      header.path.filename(),
      loading_command(kind == SceneKind::field ? "flow" : "dti track", tensor_input_parameters(), arguments),
      loading_command("dwi track", fod_input_parameters(), arguments),
      {arguments.texts("--tracts").begin(), arguments.texts("--tracts").end()},
      seeds,
      given_algorithm(arguments, kind),
      given_vtk_space(session)};
  // What would fail is refused before the long work.
  for (const Path& file : source.fibre_files)
    mri::open_fibres(file, session.execution(), {source.vtk_space, header.image.grid});
  const auto server = viewer::listen_on_loopback(port);

  const viewer::Scene scene = load_scene(session, header, kind, job);
  if (source.algorithm.value_or(Algorithm::tensor) != Algorithm::tensor) scene.fods();
  const viewer::Routes routes = viewer::dti_routes(scene, source, session.execution());
  announce(session, *server);
  server->serve(routes, *session.execution().cancel);
}

}  // namespace

Command dti_view_command() {
  return {
      "dti view", "Explore fibres live in the browser", "tracta dti view dwi.nii.gz",
      Parameters{
          {.name = "INPUT",
           .help = "A diffusion scan, a tensor or FOD image, or a vector field",
           .required = true},
          {"--algorithm",
           "A",
           "Of the first bundle (default: tensor, or probabilistic in an FOD image)",
           "",
           {viewer::kAlgorithmNames.begin(), viewer::kAlgorithmNames.end()}},
          {"--seeds", "N", "Seeds of the first bundle (default: 2000, or 200 in a vector field)"},
          {.name = "--tracts", .value = "FILE", .help = "Show these fibres from the start", .repeats = true},
          vtk_space_parameter(),
      } + viewer_parameters() +
          tensor_input_parameters(),
      run_dti_view};
}

}  // namespace tracta::app

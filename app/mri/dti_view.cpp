#include <fmt/core.h>

#include <algorithm>

#include "app/cli/viewer_options.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/view_images.hpp"
#include "base/core/result_record.hpp"
#include "base/core/text.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume_io/tensor_file.hpp"
#include "viewer/dti/later_deconvolution.hpp"
#include "viewer/dti/results.hpp"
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

/// What INPUT names: an image, or the images of a folder of results.
struct ViewedInput {
  SceneKind kind;
  /// Of the scan, the tensors, the FODs, the field or the first map.
  mri::ImageHeader header;
  /// Of the scan or the FODs, where there are tensors too.
  mri::ImageHeader fod_header;
  std::optional<viewer::Results> results;
};

/// The first option that was given and that only a scan has a use for.
std::optional<std::string> given_scan_option(const Arguments& arguments) {
  for (const Parameter& parameter : tensor_input_parameters()) {
    if (arguments.given(parameter.name) && parameter.name != "--mask" && parameter.name != "--tensor-layout")
      return parameter.name;
  }
  return std::nullopt;
}

ViewedInput open_input(const Arguments& arguments, mri::Job& job) {
  const Path path = arguments.text("INPUT");
  const std::optional<std::string> scan_option = given_scan_option(arguments);
  if (!viewer::is_result_folder(path, scan_option.has_value())) {
    const mri::ImageHeader header = load_scan_header(arguments, "INPUT", job);
    return {kind_of_input(header, gradient_source(arguments)), header, header};
  }
  if (scan_option) throw UsageError(*scan_option + " is for a scan, not a folder of results.");
  const viewer::Results results(path, job);
  const std::optional<Path> tensor = results.image("tensor"), fod = results.image("fod");
  if (tensor && fod)
    return {SceneKind::scan, mri::load_header(*tensor, job), mri::load_header(*fod, job), results};
  const std::vector<Path> maps = results.scalar_maps();
  if (!tensor && !fod && maps.empty()) {
    throw file_error(path, "it holds no tensors, no FODs and no map of one number a voxel",
                     "Fit the scan again with tensor among its --maps");
  }
  const mri::ImageHeader header = mri::load_header(tensor ? *tensor : fod ? *fod : maps.front(), job);
  return {tensor ? SceneKind::tensor : fod ? SceneKind::fod : SceneKind::maps, header, header, results};
}

void refuse_unused_options(const Arguments& arguments, SceneKind kind) {
  for (const Parameter& parameter : tensor_input_parameters()) {
    if (!arguments.given(parameter.name)) continue;
    if (kind == SceneKind::field || kind == SceneKind::maps) {
      throw UsageError(fmt::format("{} is for a scan or a tensor image, not {}.", parameter.name,
                                   kind == SceneKind::field ? "a vector field" : "maps alone"));
    }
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
std::string loading_command(std::string_view name, const Path& input, const Parameters& parameters,
                            const Arguments& arguments) {
  std::string command = fmt::format("tracta {} {}", name, shell_word(absolute(input).string()));
  for (const Parameter& parameter : parameters) {
    if (!arguments.given(parameter.name)) continue;
    command += " " + parameter.name;
    if (!parameter.value.empty()) command += "=" + shell_word(anchored(arguments.text(parameter.name)));
  }
  if (arguments.given("--device")) command += " --device " + shell_word(arguments.text("--device"));
  return command;
}

viewer::Scene load_scene(Session& session, const ViewedInput& viewed, mri::Job& job) {
  const auto& [kind, header, fod_header, results] = viewed;
  const Arguments& arguments = session.arguments();
  // The scene works on after the terminal has shown the address, so it draws no progress bar.
  Execution quiet = session.execution();
  quiet.on_progress = nullptr;
  const mri::FodSettings settings{.mask = {arguments.text("--mask")}, .table_check = table_check(arguments)};
  if (results && kind == SceneKind::maps) return results->scene_of_maps(job);
  if (kind == SceneKind::field) return {mri::read_vectors(header, session.execution()), quiet};
  if (kind == SceneKind::fod) return {mri::load_or_fit_fods(header, {}, settings, job), quiet};
  const mri::TensorInput input = load_tensor_input(session, header, job);
  if (kind == SceneKind::tensor) return {input.tensor, input.mask, nullptr, quiet};
  return {input.tensor, input.mask,
          viewer::later_deconvolution(fod_header, gradient_source(arguments), settings, job.inputs, quiet),
          quiet};
}

/// Those of the command line, and then the folder's or the scan itself.
std::vector<viewer::OfferedImage> offered_images(const Arguments& arguments, const ViewedInput& viewed,
                                                 mri::Job& job) {
  std::vector<viewer::OfferedImage> images = given_images(arguments, viewed.header.image.grid, job);
  if (viewed.results) {
    // The scene has these maps already.
    std::vector<Path> shown;
    for (const char* name : {"fa", "md"}) {
      const std::optional<Path> file = viewed.results->image(name);
      if (file && viewed.kind != SceneKind::fod) shown.push_back(*file);
    }
    for (viewer::OfferedImage& image : viewed.results->images(shown, job))
      images.push_back(with_label_names(std::move(image), job.execution));
  } else if (viewed.kind == SceneKind::scan) {
    images.push_back({.name = "Raw scan",
                      .header = viewed.header,
                      .b_values = viewer::b_values_of(viewed.header, gradient_source(arguments))});
  }
  return images;
}

viewer::SceneSource source_of(Session& session, const ViewedInput& viewed, mri::Job& job) {
  const Arguments& arguments = session.arguments();
  const auto& [kind, header, fod_header, results] = viewed;
  const Path input = arguments.text("INPUT");
  viewer::SceneSource source{
      .name = results ? last_part(input) : header.path.filename(),
      .command = loading_command(kind == SceneKind::field ? "flow" : "dti track",
                                 results ? header.path : input, tensor_input_parameters(), arguments),
      .fod_command =
          loading_command("dwi track", results ? fod_header.path : input, fod_input_parameters(), arguments),
      .reference = header.dicom ? Path() : header.path,
      .deconvolves = !results,
      .shell_word = shell_word,
      .images = offered_images(arguments, viewed, job),
      .shows_first_image = arguments.given("--background"),
      .seeds = arguments.given("--seeds") ? arguments.integer("--seeds", 1, viewer::kMaxRequestSeeds) : 0,
      .algorithm = given_algorithm(arguments, kind),
      .vtk_space = given_vtk_space(session)};
  if (results) source.fibres = results->fibres(session.execution());
  for (const Path file : arguments.texts("--tracts")) {
    mri::check_fibres_can_be_reread(file);
    mri::open_fibres(file, session.execution(), {source.vtk_space, header.image.grid});
    source.fibres.push_back({file.filename(), file});
  }
  return source;
}

void run_dti_view(Session& session) {
  const std::uint16_t port = port_of(session.arguments());
  mri::Job job = job_of(session);
  // What would fail is refused before the long work.
  const ViewedInput viewed = open_input(session.arguments(), job);
  refuse_unused_options(session.arguments(), viewed.kind);
  refuse_unshown_size(viewed.header);
  // A change to another image does not keep the scan from being deconvolved.
  mri::Job other_files = job;
  const viewer::SceneSource source = source_of(session, viewed, other_files);
  const auto server = viewer::listen_on_loopback(port);

  const viewer::Scene scene = load_scene(session, viewed, job);
  if (source.algorithm.value_or(Algorithm::tensor) != Algorithm::tensor) scene.fods();
  const viewer::Routes routes = viewer::dti_routes(scene, source, session.execution());
  announce(session, *server);
  server->serve(routes, *session.execution().cancel);
}

}  // namespace

Command dti_view_command() {
  return {
      "dti view", "Explore and dissect fibres live in the browser",
      "tracta dti view results --background T1.nii.gz",
      Parameters{
          {.name = "INPUT",
           .help =
               "A folder of one scan's results, a diffusion scan, a tensor or FOD image, or a vector field",
           .required = true},
          {"--algorithm",
           "A",
           "Of the first bundle (default: tensor, or probabilistic in an FOD image)",
           "",
           {viewer::kAlgorithmNames.begin(), viewer::kAlgorithmNames.end()}},
          {"--seeds", "N", "Seeds of the first bundle (default: 2000, or 200 in a vector field)"},
          {.name = "--tracts", .value = "FILE", .help = "Show these fibres from the start", .repeats = true},
          vtk_space_parameter(),
      } + view_image_parameters() +
          viewer_parameters() + tensor_input_parameters(),
      run_dti_view};
}

}  // namespace tracta::app

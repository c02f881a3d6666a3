#include "mri/pipeline/register_step.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/inputs.hpp"
#include "mri/pipeline/map_files.hpp"
#include "mri/registration/displacement.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kWarpName = "warp", kInverseWarpName = "inverse_warp";
constexpr std::string_view kGiveTransformCure = "Give the folder that `tracta register` wrote";

Image image_to_register(const ImageHeader& header, Job& job) {
  if (header.image.volumes == 1 || !has_gradients(header, {})) return load_scalar_image(header, job);
  const std::vector<Gradient> gradients = load_gradients(header, {}, job).gradients;
  const auto is_unweighted = [](const Gradient& gradient) { return gradient.b <= kMaxUnweightedB; };
  const auto count = static_cast<float>(std::ranges::count_if(gradients, is_unweighted));
  if (count == 0)
    throw file_error(header.path, "it has no b=0 volume",
                     "Give a map of it, such as the `fa` of `tracta dti fit`");
  const Image scan = load_image(header, job);
  const FloatImage mean(scan.grid, 1);
  std::vector<float> volume(mean.values.size());
  for (std::size_t index = 0; index < gradients.size(); ++index) {
    if (!is_unweighted(gradients[index])) continue;
    read_samples(scan, index * volume.size(), std::span(volume));
    for (std::size_t voxel = 0; voxel < volume.size(); ++voxel) mean.values[voxel] += volume[voxel] / count;
  }
  return mean.image;
}

void judge_registration(const Likeness& likeness, const ImageHeader& moving, const ImageHeader& fixed,
                        const RegisterSettings& settings, const Execution& execution) {
  if (likeness.verdict() == MatchVerdict::good) return;
  const bool has_failed = likeness.verdict() == MatchVerdict::failed;
  const std::string cause = fmt::format(
      "its registration to {} {}: inside the head the two agree {} than by chance (a score of {:.2f})",
      fixed.path.string(), has_failed ? "has failed" : "is in doubt",
      has_failed ? "hardly better" : "only a little better", std::max(likeness.score(), 0.0));
  if (has_failed && !settings.keeps_failed) {
    throw file_error(
        moving.path, cause,
        fmt::format("Check that both show a brain, and that their headers have it the right way up. "
                    "To see the result anyway, add {}",
                    settings.keep_option));
  }
  warn(execution,
       fmt::format("{}: {}. Look at the moved image before you use it.", moving.path.string(), cause));
}

Summary registration_summary(const Registration& registration, TransformType type) {
  constexpr std::array kVerdicts{"good", "doubtful", "failed"};
  const Likeness& likeness = registration.likeness;
  const Affine& affine = registration.transform.to_fixed.affine;
  auto rows = nlohmann::ordered_json::array();
  for (std::size_t row = 0; row < 3; ++row)
    rows.push_back({affine.linear[row][0], affine.linear[row][1], affine.linear[row][2], affine.offset[row]});
  rows.push_back({0, 0, 0, 1});
  const char* const verdict = kVerdicts.at(static_cast<std::size_t>(likeness.verdict()));
  constexpr std::array kFound{"a rigid transform", "an affine transform", "an affine transform and a warp"};
  Summary summary{.lines = {fmt::format("Found {}. The match is {}, with a score of {:.2f}.",
                                        kFound.at(static_cast<std::size_t>(type)),
                                        likeness.verdict() == MatchVerdict::failed ? "poor" : verdict,
                                        std::max(likeness.score(), 0.0))}};
  summary.figures["registration"] = {{"type", kTransformTypeNames.at(static_cast<std::size_t>(type))},
                                     {"verdict", verdict},
                                     {"score", std::max(likeness.score(), 0.0)},
                                     {"overlap", likeness.overlap},
                                     {"moving_to_fixed", rows}};
  return summary;
}

OutputFile& create_field_file(Outputs& outputs, const Path& folder, std::string_view name,
                              const std::string& suffix) {
  return outputs.create(folder / fmt::format("{}.{}", name, suffix.starts_with("mif") ? "nii.gz" : suffix));
}

ImageHeader field_header(const Path& folder, std::string_view name, Job& job) {
  const std::optional<Path> file = find_map_file(folder, name);
  if (!file) throw file_error(folder, fmt::format("it holds no {} image", name), kGiveTransformCure);
  ImageHeader header = load_header(*file, job);
  if (header.image.volumes != 3 || header.format == kMifFormat)
    throw file_error(*file, "it is not an ITK displacement field", kGiveTransformCure);
  return header;
}

Mapping load_mapping(const ImageHeader& header, const Job& job) {
  // NIfTI cannot name the axes of its vectors.
  const FloatImage field =
      times_matrix(header.format == "NRRD" ? header.measurement_frame : kItkAxes, load_image(header, job));
  const Mapping mapping = job.timed("warp", [&] { return mapping_of_field(field, Host(job.execution)); });
  if (!is_invertible(mapping.affine))
    throw file_error(header.path, "its displacements are not finite, or flatten space",
                     "Register the images again");
  return mapping;
}

}  // namespace

RegisterStep register_headers(const ImageHeader& moving, const ImageHeader& fixed,
                              const RegisterSettings& settings, Job& job) {
  const Image from = image_to_register(moving, job), to = image_to_register(fixed, job);
  RegistrationOptions options = settings.options;
  options.names = {moving.path.string(), fixed.path.string()};
  const Registration found =
      job.timed("register", [&] { return register_images(from, to, options, job.execution); });
  judge_registration(found.likeness, moving, fixed, settings, job.execution);
  return {{found.transform, moving.space, fixed.space},
          job.timed("warp", [&] { return carry_image(found.transform, from, Host(job.execution)); }),
          registration_summary(found, options.type)};
}

TransformFiles::TransformFiles(Outputs& outputs, const Path& folder, const std::string& suffix)
    : files_(outputs, folder, ResultKind::transform, suffix),
      folder_(folder),
      moved_(files_.expect("moved")),
      warp_(create_field_file(outputs, folder, kWarpName, suffix)),
      inverse_warp_(create_field_file(outputs, folder, kInverseWarpName, suffix)) {}

Summary TransformFiles::write(const RegisterStep& step, const Job& job) {
  job.timed("write", [&] {
    write_image(moved_, step.moved, job.execution, VolumeKind::unspecified, step.placed.fixed_space);
  });
  const Host host(job.execution);
  const auto write_field = [&](OutputFile& file, const PlacedTransform& placed) {
    const Transform& transform = placed.transform;
    const ImageHeader header{
        .image = job.timed(
            "warp", [&] { return displacement_field(transform.to_moving, transform.fixed, kItkAxes, host); }),
        .measurement_frame = kItkAxes,
        .space = placed.fixed_space};
    job.timed("write", [&] { check_image_extension(file.destination()).write(file, header, job.execution); });
  };
  write_field(warp_, step.placed);
  write_field(inverse_warp_, inverted(step.placed));
  return {
      .lines = {fmt::format("Wrote moved, {} and {} to {}.", kWarpName, kInverseWarpName, folder_.string())}};
}

PlacedTransform load_transform(const Path& folder, bool is_inverse, Cargo cargo, Job& job) {
  if (std::error_code missing; !is_directory(folder, missing))
    throw file_error(folder, "it is not a folder", kGiveTransformCure);
  restore_folder(folder);
  const ImageHeader on_fixed = field_header(folder, is_inverse ? kInverseWarpName : kWarpName, job),
                    on_moving = field_header(folder, is_inverse ? kWarpName : kInverseWarpName, job);
  PlacedTransform placed{{on_moving.image.grid, on_fixed.image.grid}, on_moving.space, on_fixed.space};
  if (cargo == Cargo::images) {
    placed.transform.to_moving = load_mapping(on_fixed, job);
  } else {
    placed.transform.to_fixed = load_mapping(on_moving, job);
  }
  return placed;
}

}  // namespace tracta::mri

#include "mri/pipeline/fod_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/checksum.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/fod/harmonics.hpp"
#include "mri/pipeline/fibre_record.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kGiveFodsCure = "Give the `fod` that `tracta dwi fod` wrote";

/// Many scans, and all tensor images, have as many volumes as some degree of harmonics.
void refuse_other_values(const ImageHeader& header, const Image& fod, const Mask& filled) {
  constexpr std::size_t kSampledVoxels = 2000;
  const std::span<const float> values = float_samples(fod);
  const std::size_t voxels = filled.inside.size();
  const std::size_t spacing = count_inside(filled) / kSampledVoxels + 1;
  // A positive function has no term above √(2l + 1) times its first, and each of them is as often negative as
  // not. Signals and a tensor's diagonal are positive, and about as large as the first.
  std::size_t seen = 0, sampled = 0, alike = 0;
  for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
    if (filled.inside[voxel] == 0 || seen++ % spacing != 0) continue;
    ++sampled;
    bool is_positive = true;
    for (std::size_t volume = 0; volume < (fod.volumes == 6 ? 3 : fod.volumes); ++volume)
      is_positive = is_positive && values[volume * voxels + voxel] > 0;
    alike += is_positive ? 1 : 0;
  }
  if (2 * alike <= sampled) return;
  if (fod.volumes == 6)
    throw file_error(header.path, "its values are those of tensors, not of FODs",
                     "Track on it with `tracta dti track`");
  throw file_error(header.path, "its values are those of a scan, not of FODs",
                   "Give an FOD image, or where a scan is taken, its gradient table with --bval and --bvec");
}

std::uint32_t checksum_of(const FodStep& step) {
  std::uint32_t checksum = input_checksum(step.scan.image, step.scan.table.gradients) ^
                           static_cast<std::uint32_t>(step.options.method);
  checksum = crc32_of(std::as_bytes(std::span(step.options.directions)), checksum);
  // Estimated responses round differently from one machine to the next.
  if (!step.has_given_responses) return checksum;
  for (const Response& response : step.options.responses) {
    for (const std::vector<double>& row : response)
      checksum = crc32_of(std::as_bytes(std::span(row)), checksum);
  }
  return checksum;
}

}  // namespace

bool could_hold_fods(const ImageHeader& header, const GradientSource& gradients) {
  return degree_with(header.image.volumes) && header.kind == VolumeKind::unspecified &&
         !has_gradients(header, gradients);
}

FodInput load_fods(const ImageHeader& header, const RegionSource& mask, Job& job) {
  if (header.kind != VolumeKind::unspecified)
    throw file_error(header.path, "it holds tensors, not FODs", kGiveFodsCure);
  if (!degree_with(header.image.volumes)) {
    throw file_error(header.path,
                     fmt::format("it has {}, which fits no order of spherical harmonics: an FOD image has 6, "
                                 "15, 28, 45, 66, 91, 120 or 153",
                                 count_of(header.image.volumes, "volume")),
                     kGiveFodsCure);
  }
  const Image fod = as_float32(load_image(header, job));
  const auto filled = std::make_shared<const Mask>(job.timed("mask", [&] { return filled_voxels(fod); }));
  if (count_inside(*filled) == 0)
    throw file_error(header.path, "all its FODs are zero", "Deconvolve the scan again");
  refuse_other_values(header, fod, *filled);
  return {fod, is_automatic_mask(mask) ? filled : load_mask(mask, fod.grid, job), {}, input_checksum(fod)};
}

FodInput load_or_fit_fods(const ImageHeader& header, const GradientSource& gradients,
                          const FodSettings& settings, Job& job) {
  if (has_gradients(header, gradients) || header.gradients_error || header.dicom) {
    const FodStep step = deconvolve_scan(load_fod_job(header, gradients, settings, job), settings, job);
    return {step.fit.fod, step.options.mask, step.summary, checksum_of(step), step.fit.tissues};
  }
  if (!degree_with(header.image.volumes) && header.kind == VolumeKind::unspecified) {
    throw file_error(
        header.path,
        fmt::format("it has {}, which fits no order of spherical harmonics, and no gradient table",
                    count_of(header.image.volumes, "volume")),
        "Give an FOD image of 6, 15, 28, 45, 66, 91, 120 or 153 volumes, or a scan with --bval and --bvec");
  }
  const auto warn_if = [&](bool is_given, std::string_view option) {
    if (is_given)
      warn(job.execution, fmt::format("{}: it holds FODs, so {} is not used.", header.path.string(), option));
  };
  FodInput input = load_fods(header, settings.mask, job);
  warn_if(settings.options.method != FodMethod::automatic, "--method");
  warn_if(!settings.response_files.empty() || !settings.options.responses.empty(), "--response");
  warn_if(settings.directions_file || !settings.options.directions.empty(), "--directions");
  return input;
}

}  // namespace tracta::mri

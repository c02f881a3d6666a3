#include "mri/pipeline/fod_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/checksum.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/dwi/voxel_blocks.hpp"
#include "mri/fod/harmonics.hpp"
#include "mri/pipeline/fibre_record.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/morphology.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kGiveFodsCure = "Give the `fod` that `tracta dwi fod` wrote";

/// The share of a sample of the filled voxels in which all these volumes are positive.
double positive_share(const Image& fod, const Mask& filled, std::span<const std::size_t> volumes) {
  constexpr std::size_t kSampledVoxels = 2000;
  const std::span<const float> values = float_samples(fod);
  const std::size_t voxels = filled.inside.size();
  const std::size_t spacing = count_inside(filled) / kSampledVoxels + 1;
  std::size_t seen = 0, sampled = 0, positive = 0;
  for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
    if (filled.inside[voxel] == 0 || seen++ % spacing != 0) continue;
    ++sampled;
    positive +=
        std::ranges::all_of(volumes, [&](std::size_t volume) { return values[volume * voxels + voxel] > 0; })
            ? 1
            : 0;
  }
  return static_cast<double>(positive) / static_cast<double>(sampled);
}

/// Many other images have as many volumes as some degree of harmonics. An FOD's first term is positive, and
/// each other is as often negative as not.
void refuse_other_values(const ImageHeader& header, const Image& fod, const Mask& filled) {
  const auto share = [&](const std::vector<std::size_t>& volumes) {
    return positive_share(fod, filled, volumes);
  };
  if (fod.volumes == 6 && share({0, 1, 2}) > 0.5)
    throw file_error(header.path, "its values are those of tensors, not of FODs",
                     "Give FODs; `tracta dti track` follows tensors");
  if (share(every_volume(fod)) > 0.5)
    throw file_error(header.path, "its values are those of a scan, not of FODs",
                     "Give its gradient table, or the FODs made from it");
  if (fod.volumes == 15 && share({0, 1, 2, 9, 10, 11}) > 0.5)
    throw file_error(header.path, "its values are those of kurtosis tensors, not of FODs", kGiveFodsCure);
  if (share({0}) < 0.9)
    throw file_error(header.path, "its first volume is often negative, so it holds no FODs", kGiveFodsCure);
}

void refuse_other_axes(const ImageHeader& header) {
  for (std::size_t row = 0; row < 3; ++row) {
    if (norm(header.measurement_frame[row] - kIdentity[row]) < 1e-4) continue;
    throw file_error(header.path,
                     "its measurement frame is not RAS, so the axes of its harmonics are in doubt",
                     "Give FODs in world axes, as NIfTI or .mif");
  }
}

/// Amplitudes at the mask's edge are interpolated from the voxels beyond it, and arcs probe past those.
std::shared_ptr<const Mask> with_rim(const Region& region, const Mask& brain) {
  Mask mask = rasterised(region, brain.grid);
  const Mask wider = dilated(dilated(dilated(mask)));
  for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel)
    mask.inside[voxel] |= wider.inside[voxel] & brain.inside[voxel];
  return std::make_shared<const Mask>(std::move(mask));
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

bool is_scan_rather_than_fods(const ImageHeader& header, const GradientSource& gradients) {
  if (header.dicom || gradients.bval || gradients.bvec || gradients.grad || gradients.table) return true;
  if (!header.gradients_error && !has_gradients(header, gradients)) return false;
  if (!degree_with(header.image.volumes)) return true;
  try {
    Job unrecorded;
    load_gradients(header, gradients, unrecorded);
    return true;
  } catch (const Error&) {
    return false;
  }
}

FodInput load_fods(const ImageHeader& header, const RegionSource& mask, Job& job) {
  if (header.kind != VolumeKind::unspecified)
    throw file_error(header.path, "it holds tensors, not FODs", kGiveFodsCure);
  if (is_scan_rather_than_fods(header, {}))
    throw file_error(header.path, "it is a diffusion scan, not FODs",
                     "Deconvolve it first, with `tracta dwi fod` or tracta.dwi.fod");
  if (!degree_with(header.image.volumes)) {
    throw file_error(header.path,
                     fmt::format("it has {}, which fits no order of spherical harmonics: an FOD image has 6, "
                                 "15, 28, 45, 66, 91, 120 or 153",
                                 count_of(header.image.volumes, "volume")),
                     kGiveFodsCure);
  }
  refuse_other_axes(header);
  const Image fod = as_float32(load_image(header, job));
  const auto filled = std::make_shared<const Mask>(job.timed("mask", [&] { return filled_voxels(fod); }));
  if (count_inside(*filled) == 0)
    throw file_error(header.path, "all its FODs are zero", "Deconvolve the scan again");
  refuse_other_values(header, fod, *filled);
  return {fod, is_automatic_mask(mask) ? filled : load_mask(mask, fod.grid, job), {}, input_checksum(fod)};
}

FodInput load_or_fit_fods(const ImageHeader& header, const GradientSource& gradients,
                          const FodSettings& settings, Job& job) {
  if (is_scan_rather_than_fods(header, gradients)) {
    FodSettings for_tracking = settings;
    for_tracking.small_mask = SmallMask::served_by_brain;
    FodStep step = find_responses(load_fod_job(header, gradients, settings, job), for_tracking, job);
    const std::shared_ptr<const Mask> allowed = step.options.mask;
    if (step.brain) step.options.mask = with_rim(allowed, *step.brain);
    deconvolve(step, job);
    return {step.fit.fod, allowed, step.summary, checksum_of(step)};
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
  FodInput input;
  try {
    input = load_fods(header, settings.mask, job);
  } catch (const Error&) {
    // If it is a scan after all, the fault is its table's.
    if (header.gradients_error || has_gradients(header, gradients)) load_gradients(header, gradients, job);
    throw;
  }
  warn_if(settings.options.method != FodMethod::automatic, "--method");
  warn_if(!settings.response_files.empty() || !settings.options.responses.empty(), "--response");
  warn_if(settings.directions_file || !settings.options.directions.empty(), "--directions");
  return input;
}

}  // namespace tracta::mri

#include "mri/pipeline/fod_input.hpp"

#include <fmt/core.h>

#include "base/core/text.hpp"
#include "mri/fod/harmonics.hpp"
#include "mri/pipeline/fibre_record.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

bool could_hold_fods(const ImageHeader& header, const GradientSource& gradients) {
  return degree_with(header.image.volumes) && header.kind == VolumeKind::unspecified &&
         !has_gradients(header, gradients);
}

FodInput load_fods(const ImageHeader& header, const RegionSource& mask, Job& job) {
  if (!degree_with(header.image.volumes)) {
    throw file_error(header.path,
                     fmt::format("it has {}, which fits no order of spherical harmonics: an FOD image has 6, "
                                 "15, 28, 45, 66, 91, 120 or 153",
                                 count_of(header.image.volumes, "volume")),
                     "Give the `fod` that `tracta dwi fod` wrote");
  }
  const Image fod = as_float32(load_image(header, job));
  if (!is_automatic_mask(mask)) return {fod, load_mask(mask, fod.grid, job), {}, input_checksum(fod)};
  Image density = fod;
  density.volumes = 1;
  const auto filled = std::make_shared<const Mask>(job.timed("mask", [&] { return nonzero_mask(density); }));
  if (count_inside(*filled) == 0)
    throw file_error(header.path, "all its FODs are zero", "Deconvolve the scan again");
  return {fod, filled, {}, input_checksum(fod)};
}

FodInput load_or_fit_fods(const ImageHeader& header, const GradientSource& /*gradients*/,
                          const FodSettings& settings, Job& job) {
  return load_fods(header, settings.mask, job);
}

}  // namespace tracta::mri

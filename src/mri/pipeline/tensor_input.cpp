#include "mri/pipeline/tensor_input.hpp"

#include <fmt/core.h>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {

TensorInput load_tensors(const ImageHeader& header, std::optional<TensorLayout> layout,
                         const RegionSource& mask, Job& job) {
  const Image tensor = job.timed("read", [&] { return read_tensors(header, layout, job.execution); });
  if (!is_automatic_mask(mask)) return {tensor, load_mask(mask, tensor.grid, job)};
  const auto filled = std::make_shared<const Mask>(job.timed("mask", [&] { return nonzero_mask(tensor); }));
  if (count_inside(*filled) == 0)
    throw file_error(header.path, "all its tensors are zero, so there is nowhere to seed",
                     "Fit the scan again");
  return {tensor, filled};
}

TensorInput load_or_fit_tensors(const ImageHeader& header, std::optional<TensorLayout> layout,
                                const GradientSource& gradients, const FitSettings& settings, Job& job) {
  if (could_hold_tensors(header)) {
    const auto warn_if = [&](bool is_given, std::string_view option) {
      if (!is_given) return;
      warn(job.execution,
           fmt::format("{}: it holds tensors, so {} is not used.", header.path.string(), option));
    };
    warn_if(gradients.bval.has_value(), "--bval");
    warn_if(gradients.bvec.has_value(), "--bvec");
    warn_if(gradients.grad.has_value(), "--grad");
    return load_tensors(header, layout, settings.mask, job);
  }
  if (header.image.volumes < 6) {
    throw file_error(header.path,
                     fmt::format("it has {}, too few for a tensor image or a diffusion scan",
                                 count_of(header.image.volumes, "volume")),
                     "Give one of those; `tracta flow` follows a field of vectors");
  }
  const FitStep step = fit_scan(load_scan(header, gradients, settings.options.max_b, job), settings, job);
  return {step.fit.maps.at(Map::tensor), step.options.mask, step.summary};
}

}  // namespace tracta::mri

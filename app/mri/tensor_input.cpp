#include "app/mri/tensor_input.hpp"

#include <fmt/core.h>

#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/input_checks.hpp"

namespace tracta::app {

Parameters tensor_input_parameters() {
  return Parameters{mask_parameter(),
                    tensor_layout_parameter("The order and axes of a tensor image that does not name them")} +
         gradient_parameters();
}

TensorInput load_tensor_input(Session& session, const mri::ImageHeader& header) {
  if (!mri::could_hold_tensors(header)) {
    if (header.image.volumes < 6) {
      throw file_error(header.path,
                       fmt::format("it has {}, too few for a tensor image or a diffusion scan",
                                   count_of(header.image.volumes, "volume")),
                       "Give one of those; `tracta flow` follows a field of vectors");
    }
    const Dwi dwi = load_dwi(session, header);
    const FitOptions options{.mask = mask_for_scan(session, dwi, header.path)};
    const FitResult fit = fit_scan(session, dwi, options);
    summarise_fit(session, options, fit);
    return {fit.maps.at(Map::tensor), options.mask};
  }
  for (const Parameter& parameter : gradient_parameters()) {
    if (session.arguments().given(parameter.name)) {
      warn(session.execution(),
           fmt::format("{}: it holds tensors, so {} is not used.", header.path.string(), parameter.name));
    }
  }
  const Image tensor = session.timed(
      "read", [&] { return mri::read_tensors(header, given_tensor_layout(session), session.execution()); });
  if (auto given = load_given_mask(session, tensor.grid)) return {tensor, *given};
  return {tensor, session.timed("mask", [&] { return mri::mask_of_tensors(tensor, header.path); })};
}

}  // namespace tracta::app

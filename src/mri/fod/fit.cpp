#include "mri/fod/fit.hpp"
#include "base/device/cpu_backend.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/fod/axes.hpp"
#include "mri/fod/deconvolution.hpp"
#include "mri/fod/requirements.hpp"
#include "mri/fod/tissue_classes.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {

namespace {

/// None where the mask holds too little tissue.
std::vector<Response> estimates_if_any(const Dwi& dwi, const Mask& mask, const Execution& execution) {
  try {
    return estimate_responses(dwi, mask, execution);
  } catch (const UnfitInput&) {
    return {};
  }
}

/// A mask of the white matter, or of one region, loses its purest fibres with its rim, or never had them.
FoundResponses estimates_for(const Dwi& dwi, const Region& region, SmallMask small_mask,
                             const Execution& execution) {
  const Mask mask = rasterised(region, dwi.image.grid);
  std::vector<Response> own =
      (small_mask == SmallMask::refused ? estimate_responses : estimates_if_any)(dwi, mask, execution);
  // A whole brain keeps about two thirds.
  const std::size_t inner = count_inside(inner_brain(mask));
  if (own.size() == 3 && 4 * inner >= count_inside(mask)) return {own};
  const auto brain = std::make_shared<const Mask>(brain_mask(dwi, execution));
  if (count_inside(inner_brain(*brain)) > 2 * inner) {
    if (std::vector<Response> whole = estimates_if_any(dwi, *brain, execution); !whole.empty())
      return {whole, brain};
  }
  return {own.empty() ? estimate_responses(dwi, mask, execution) : own};
}

}  // namespace

FoundResponses responses_for(const Dwi& dwi, const FodOptions& options, const Execution& execution,
                             SmallMask small_mask) {
  const FodPlan plan(dwi.gradients, options);
  if (!options.responses.empty()) return {plan.used_of(options.responses)};
  FoundResponses found = options.mask
                             ? estimates_for(dwi, options.mask, small_mask, execution)
                             : FoundResponses{estimate_responses(dwi, brain_mask(dwi, execution), execution)};
  std::vector<Response>& responses = found.responses;
  if (plan.method == FodMethod::msmt && responses.size() == 1) {
    throw UnfitInput(UnfitInput::Kind::mask,
                     "the mask holds too little tissue for the responses of grey matter and CSF",
                     "Give a mask of the whole brain, responses with --response, or --method csd");
  }
  // One shell tells only two tissues apart, and grey matter is the one that is most like white.
  if (responses.size() == 3 && (plan.has_one_shell || plan.shells.size() < 3))
    responses.erase(responses.begin() + 1);
  responses = plan.used_of(std::move(responses));
  return found;
}

}  // namespace tracta::mri

namespace tracta {

FodResult fit_fods(const Dwi& dwi, const FodOptions& options, const Execution& execution) {
  mri::validate_dwi(dwi);
  const mri::FodPlan plan(dwi.gradients, options);
  const CpuBackend backend = choose_cpu_backend(execution);
  const Grid& grid = dwi.image.grid;
  const Mask mask = options.mask ? mri::rasterised(options.mask, grid) : Mask{};
  const mri::FloatImage fod(grid, mri::kFodTerms);
  FodResult result{.fod = fod.image,
                   .method = plan.method,
                   .responses = mri::responses_for(dwi, options, execution).responses,
                   .device = std::string(device_name(backend))};
  std::vector<float*> planes = mri::planes_of(fod);
  for (std::size_t tissue = 1; tissue < result.responses.size(); ++tissue) {
    const mri::FloatImage map(grid, 1);
    result.tissues.push_back(map.image);
    planes.push_back(map.values.data());
  }
  const mri::Deconvolution problem(
      dwi.gradients, plan.shells, result.responses, mri::kFodDegree,
      options.directions.empty() ? mri::even_axes() : std::span(options.directions));
  result.voxels_fitted = mri::run_model(
      {"Deconvolving", problem.volumes, planes, mri::solver_for(problem, plan.method, backend)}, dwi.image,
      options.mask ? &mask : nullptr, execution);
  result.voxels_unfit = (options.mask ? mri::count_inside(mask) : grid.voxel_count()) - result.voxels_fitted;
  return result;
}

}  // namespace tracta

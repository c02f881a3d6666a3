#include "mri/fod/fit.hpp"
#include "base/device/cpu_backend.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/fod/axes.hpp"
#include "mri/fod/deconvolution.hpp"
#include "mri/fod/requirements.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {

std::vector<Response> responses_for(const Dwi& dwi, const FodOptions& options, const Execution& execution) {
  const FodPlan plan(dwi.gradients, options);
  if (!options.responses.empty()) return plan.used_of(options.responses);
  std::vector<Response> responses =
      estimate_responses(dwi, options.mask ? *options.mask : brain_mask(dwi, execution), execution);
  if (plan.method == FodMethod::msmt && responses.size() == 1) {
    throw UnfitInput(UnfitInput::Kind::mask,
                     "the mask holds too little tissue for the responses of grey matter and CSF",
                     "Give a mask of the whole brain, responses with --response, or --method csd");
  }
  return plan.used_of(std::move(responses));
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
                   .responses = mri::responses_for(dwi, options, execution),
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

#include "tracta/kurtosis.hpp"

#include <atomic>

#include "base/device/cpu_backend.hpp"
#include "mri/dti/measures.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/kurtosis/backends.hpp"
#include "mri/kurtosis/options.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume/samples.hpp"

namespace tracta {

KurtosisResult fit_kurtosis(const Dwi& dwi, const KurtosisOptions& options, const Execution& execution) {
  mri::validate_dwi(dwi);
  check_options(mri::kurtosis_option_table(), options);
  const mri::KurtosisDesign design =
      mri::make_kurtosis_design(dwi.gradients, mri::kurtosis_b_limit(dwi.gradients, options.max_b));
  const bool is_simd = choose_cpu_backend(execution) == CpuBackend::simd;
  const Grid& grid = dwi.image.grid;
  const Mask mask = options.mask ? mri::rasterised(options.mask, grid) : Mask{};

  std::atomic<std::size_t> positive = 0;
  mri::VoxelModel model{.stage = "Fitting kurtosis", .volumes = design.volumes, .block_voxels = 256};
  model.make_solver = [&]() -> mri::BlockSolver {
    return [&, fit = (is_simd ? mri::simd_kurtosis_solver : mri::reference_kurtosis_solver)(design)](
               const mri::VoxelBlock& block) {
      const std::size_t fitted = fit(block);
      positive += (is_simd ? mri::measure_kurtosis_simd : mri::measure_kurtosis_reference)(block);
      return fitted;
    };
  };
  const auto add_output = [&](std::size_t volumes) {
    const mri::FloatImage zeros(grid, volumes);
    for (float* const plane : mri::planes_of(zeros)) model.planes.push_back(plane);
    return zeros.image;
  };
  // In the order of a block's outputs.
  KurtosisResult result{.tensor = add_output(mri::kDiffusionTerms),
                        .kurtosis = add_output(mri::kKurtosisTerms),
                        .mk = add_output(1),
                        .ak = add_output(1),
                        .rk = add_output(1),
                        .kfa = add_output(1),
                        .volumes_used = design.volumes.size(),
                        .device = is_simd ? "cpu" : "reference"};
  result.voxels_fitted = mri::run_model(model, dwi.image, options.mask ? &mask : nullptr, execution);
  result.voxels_unfit = (options.mask ? mri::count_inside(mask) : grid.voxel_count()) - result.voxels_fitted;
  result.voxels_not_positive = result.voxels_fitted - positive;

  const std::map<Map, Image> maps = mri::tensor_maps(result.tensor, std::array{Map::fa, Map::md}, execution);
  result.fa = maps.at(Map::fa);
  result.md = maps.at(Map::md);
  return result;
}

}  // namespace tracta

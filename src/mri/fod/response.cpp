// Chooses the voxels of each tissue's response (Dhollander, Mito, Raffelt and Connelly, 2019).
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/core/text.hpp"
#include "base/device/cpu_backend.hpp"
#include "base/math/algebra.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/fod/axes.hpp"
#include "mri/fod/peaks.hpp"
#include "mri/fod/requirements.hpp"
#include "mri/fod/zonal_fit.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kResponseStage = "Estimating responses";
constexpr std::size_t kLeastWhiteVoxels = 100;
/// Of grey matter or CSF, and in the choice for any response.
constexpr std::size_t kLeastVoxels = 10;

Mask mask_of(const Voxels& voxels, const Grid& grid) {
  Mask mask{grid, std::vector<std::uint8_t>(grid.voxel_count())};
  for (const std::size_t voxel : voxels) mask.inside[voxel] = 1;
  return mask;
}

std::size_t share_of_voxels(const Voxels& voxels, double share) {
  return std::max(static_cast<std::size_t>(std::lround(share * static_cast<double>(voxels.size()))),
                  kLeastVoxels);
}

template <class Score>
Voxels highest(Voxels voxels, std::size_t count, Score score) {
  if (count < voxels.size()) {
    std::ranges::nth_element(voxels, voxels.begin() + static_cast<std::ptrdiff_t>(count), std::greater(),
                             [&](std::size_t voxel) { return std::pair(score(voxel), voxel); });
    voxels.resize(count);
  }
  std::ranges::sort(voxels);
  return voxels;
}

/// Two volumes: the decay, which is 0 where it cannot be had, and the mean signal.
FloatImage decay_and_signal(const Dwi& dwi, std::span<const Shell> shells, const Mask& mask,
                            const Execution& execution) {
  constexpr double kMostDecay = 10;
  const FloatImage maps(dwi.image.grid, 2);
  std::vector<std::size_t> volumes;
  for (const Shell& shell : shells) volumes.insert(volumes.end(), shell.volumes.begin(), shell.volumes.end());
  const auto weighted = static_cast<double>(volumes.size() - shells.front().volumes.size());
  const BlockSolver solver = [&](const VoxelBlock& block) {
    std::vector<double> decay(block.voxels);
    std::vector<float> sums;
    float* const mean = block.output(1);
    std::size_t row = 0;
    for (const Shell& shell : shells) {
      const auto count = static_cast<double>(shell.volumes.size());
      sums.assign(block.voxels, 0);
      for (const std::size_t end = row + shell.volumes.size(); row < end; ++row) {
        const float* const samples = block.input(row);
#pragma omp simd
        for (std::size_t i = 0; i < block.voxels; ++i) {
          sums[i] += samples[i] > 0 ? samples[i] : 0;
          mean[i] += samples[i] / static_cast<float>(volumes.size());
        }
      }
      const double weight = &shell == shells.data() ? 1 : -count / weighted;
      for (std::size_t i = 0; i < block.voxels; ++i) decay[i] += weight * std::log(sums[i] / count);
    }
    for (std::size_t i = 0; i < block.voxels; ++i) {
      if (std::isfinite(decay[i] + mean[i]))
        block.output(0)[i] = static_cast<float>(std::clamp(decay[i], 0.0, kMostDecay));
    }
    return block.voxels;
  };
  run_model({kResponseStage, volumes, planes_of(maps), [&] { return BlockSolver(solver); }}, dwi.image, &mask,
            execution);
  return maps;
}

/// The FOD's first peak over the sum of all l = 0 terms.
FloatImage single_fibre_scores(const Deconvolution& problem, const Image& scan, const Voxels& voxels,
                               const Execution& execution) {
  const CpuBackend backend = choose_cpu_backend(execution);
  const SolverMaker make_deconvolver = solver_for(problem, FodMethod::msmt, backend);
  const SolverMaker make_finder = peak_finder(problem.degree, backend);
  const std::size_t peak_row = problem.unknowns(), score_row = peak_row + 3 * kPeaks;
  const auto make_solver = [&] {
    return [&, deconvolve = make_deconvolver(), find_peaks = make_finder()](const VoxelBlock& block) {
      deconvolve(block);
      find_peaks({block.voxels, block.stride, block.outputs, block.output(peak_row)});
      for (std::size_t i = 0; i < block.voxels; ++i) {
        const auto at = [&](std::size_t row) -> double { return block.output(row)[i]; };
        const double total = at(0) + (problem.unknowns() > problem.harmonics() ? at(problem.harmonics()) : 0);
        if (total > 0)
          block.output(score_row)[i] =
              static_cast<float>(norm({at(peak_row), at(peak_row + 1), at(peak_row + 2)}) / total);
      }
      return block.voxels;
    };
  };
  const FloatImage scores(scan.grid, 1);
  std::vector<float*> planes(score_row);
  planes.push_back(scores.values.data());
  const Mask mask = mask_of(voxels, scan.grid);
  run_model({kResponseStage, problem.volumes, planes, make_solver}, scan, &mask, execution);
  return scores;
}

/// Under a response far sharper than any tissue's, only a single fibre has a high peak.
Voxels single_fibre_voxels(const Dwi& dwi, std::span<const Shell> shells, Voxels white, double mean_signal,
                           const Response* csf, const Execution& execution) {
  const double size = mean_signal * 2 * std::sqrt(std::numbers::pi);
  std::vector<Response> responses{Response(shells.size(), {size, -size, size, -size})};
  if (csf != nullptr) responses.push_back(*csf);
  // The first round, with few constraints, only spares the second most of its work.
  const std::span<const Vec3> axes = even_axes();
  const std::vector<Vec3> few_axes = sparse_axes();
  struct Round {
    std::size_t degree;
    std::span<const Vec3> constraints;
    std::size_t kept;
  };
  const std::size_t wanted = share_of_voxels(white, 0.005);
  for (const auto& [degree, constraints, kept] :
       {Round{2, few_axes, 10 * wanted}, Round{2, axes, 2 * wanted}, Round{6, axes, wanted}}) {
    const FloatImage scores = single_fibre_scores({dwi.gradients, shells, responses, degree, constraints},
                                                  dwi.image, white, execution);
    white = highest(std::move(white), kept, [&](std::size_t voxel) { return scores.values[voxel]; });
  }
  return white;
}

}  // namespace
}  // namespace tracta::mri

namespace tracta {

std::vector<Response> estimate_responses(const Dwi& dwi, const Mask& brain, const Execution& execution) {
  using namespace mri;
  validate_dwi(dwi);
  const std::vector<Shell> shells = shells_of(dwi.gradients);
  require_two_b_values(shells);
  const Grid& grid = dwi.image.grid;
  const auto inner =
      std::make_shared<const Mask>(inner_brain(rasterised(std::make_shared<const Mask>(brain), grid)));
  const FloatImage maps = decay_and_signal(dwi, shells, *inner, execution);
  const std::span<const float> decay = maps.volume(0);
  // The choice of voxels must not hang on a device's rounding.
  Execution on_host = execution;
  on_host.device = device_name(choose_cpu_backend(execution));
  const FitResult tensors =
      fit_tensors(dwi, {.max_b = INFINITY, .maps = {Map::fa, Map::v1}, .mask = inner}, on_host);
  const auto [white, grey, csf] = classify_tissues(decay, float_samples(tensors.maps.at(Map::fa)));
  const double mean_signal = median_at(maps.volume(1), white);
  if (white.size() < kLeastWhiteVoxels || !(mean_signal > 0)) {
    throw UnfitInput(UnfitInput::Kind::mask,
                     fmt::format("the mask holds too little tissue for a response: {} of white matter away "
                                 "from its edge, where {} are needed",
                                 count_of(white.size(), "voxel"), kLeastWhiteVoxels),
                     "Give a mask of the whole brain, or responses with --response");
  }

  std::vector<Response> responses(1);
  // A mask without fluid is still split in two, but its parts then hardly differ.
  constexpr double kLeastCsfContrast = 1.3;
  const double grey_decay = median_at(decay, grey);
  const Voxels purest_csf =
      highest(csf, share_of_voxels(csf, 0.1), [&](std::size_t voxel) { return decay[voxel]; });
  if (std::min(grey.size(), csf.size()) >= kLeastVoxels &&
      median_at(decay, purest_csf) > kLeastCsfContrast * grey_decay) {
    const auto likeness = [&](std::size_t voxel) { return -std::abs(decay[voxel] - grey_decay); };
    responses.push_back(
        isotropic_response(dwi, shells, highest(grey, share_of_voxels(grey, 0.02), likeness)));
    responses.push_back(isotropic_response(dwi, shells, purest_csf));
  }
  const Voxels fibres = single_fibre_voxels(dwi, shells, white, mean_signal,
                                            responses.size() > 1 ? &responses.back() : nullptr, execution);
  responses.front() = fibre_response(dwi, shells, fibres, tensors.maps.at(Map::v1));
  return responses;
}

}  // namespace tracta

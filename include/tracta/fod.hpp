#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "tracta/diffusion.hpp"
#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace [[gnu::visibility("default")]] tracta {

enum class FodMethod {
  automatic,  ///< `msmt` for two or more shells, else `csd`.
  csd,        ///< Constrained spherical deconvolution of the highest shell.
  msmt,       ///< The same with hard constraints, on all shells, for white matter, grey matter and CSF.
};

/// The signal of one tissue, as in MRtrix3's files: a row for each shell in rising b, of the zonal harmonics
/// l = 0, 2, 4 and so on, in the scan's units.
using Response = std::vector<std::vector<double>>;

struct FodOptions {
  FodMethod method = FodMethod::automatic;
  /// Of white matter, and then of grey matter and CSF, or of CSF alone. Without any, they are estimated.
  std::vector<Response> responses;
  /// The unit vectors, in world axes, along which an FOD may not be negative. Empty takes 300 even ones.
  std::vector<Vec3> directions;
  /// On any grid. Null fits every voxel, and estimates responses in the brain that it finds. So does a mask
  /// of a part of the brain, for its responses.
  std::shared_ptr<const Mask> mask;
};

/// Its images are float32 on the scan's grid, and 0 outside the mask.
struct FodResult {
  /// Fibre orientation distributions: 45 volumes of MRtrix3's spherical harmonics, in world axes.
  Image fod;
  /// Of `msmt`: the l = 0 term of each response after the first.
  std::vector<Image> tissues;
  /// Never `automatic`.
  FodMethod method = FodMethod::csd;
  /// Those that were used.
  std::vector<Response> responses;
  std::size_t voxels_fitted = 0;
  /// Voxels of the mask with a sample that is not finite. They hold 0.
  std::size_t voxels_unfit = 0;
  /// The device that did the work.
  std::string device;
};

/// The responses of white matter, grey matter and CSF in a mask of the brain, which may be on any grid, by
/// the method of Dhollander and others (2019). A mask without enough grey matter or CSF gives the first
/// alone.
std::vector<Response> estimate_responses(const Dwi& dwi, const Mask& brain, const Execution& execution = {});

/// Deconvolves every voxel, with the gradients as they are.
FodResult fit_fods(const Dwi& dwi, const FodOptions& options = {}, const Execution& execution = {});

/// Nine volumes: the three largest maxima of each FOD, as vectors in world axes whose lengths are their
/// amplitudes. The longest is first, and those that are missing are 0.
Image fod_peaks(const Image& fod, const Execution& execution = {});

}  // namespace tracta

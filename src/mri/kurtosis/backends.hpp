// What the backends of the kurtosis fit share. A block's inputs are the design's volumes, and its outputs are
// the components of D and of W, and then the maps.
#pragma once

#include <cstddef>

#include "mri/dwi/voxel_blocks.hpp"
#include "mri/kurtosis/design.hpp"

namespace tracta::mri {

enum KurtosisOutput : std::size_t { kMkRow = kDiffusionTerms + kKurtosisTerms, kAkRow, kRkRow, kKfaRow };

/// In mm⁴/s². It is added to MD², so that W is finite where nothing diffuses.
inline constexpr float kMinSquaredMd = 1e-18F;

// The limits of the maps are DIPY's.
/// In mm²/s. With a smaller eigenvalue, MK, AK and RK are 0.
inline constexpr float kMinKurtosisEigenvalue = 2e-7F;
/// That of water trapped in spheres.
inline constexpr float kLeastKurtosis = -3.0F / 7;
inline constexpr float kMostKurtosis = 10;
/// Where W averages less over the sphere, KFA is 0.
inline constexpr float kMinMeanForKfa = 1e-8F;

/// Writes both tensors of one voxel. False where its usable samples cannot determine them.
bool fit_kurtosis_voxel(const KurtosisDesign& design, const VoxelBlock& block, std::size_t voxel);

/// Each writes both tensors. `design` must outlive it.
BlockSolver reference_kurtosis_solver(const KurtosisDesign& design);
BlockSolver simd_kurtosis_solver(const KurtosisDesign& design);

/// Each writes the maps of the block's tensors, and returns how many have three positive eigenvalues.
std::size_t measure_kurtosis_reference(const VoxelBlock& block);
std::size_t measure_kurtosis_simd(const VoxelBlock& block);

}  // namespace tracta::mri

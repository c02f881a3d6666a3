// Finds the slices that lost signal, as they do when the head moves during their weighting, and replaces them
// (after Andersson and others, NeuroImage 141, 2016).
#pragma once

#include <cstddef>

#include "mri/preprocess/displacements.hpp"
#include "mri/preprocess/slice_table.hpp"

namespace tracta::mri {

/// A slice with less brain than this says too little of its signal.
inline constexpr std::size_t kLeastJudgedVoxels = 250;

/// `brain` is in the reference, and a slice is judged from `least_voxels` of it.
SliceTable find_outlier_slices(const Series& series, const Mask& brain, const Displacements& displacements,
                               std::size_t least_voxels, const Host& host);

/// No outlier counts in a prediction, so this may be done again once the poses have changed.
void replace_outlier_slices(const Series& series, const Mask& brain, const Displacements& displacements,
                            const SliceTable& table, const Host& host);

/// Those that nothing predicts.
void scale_outlier_slices(const Series& series, const SliceTable& table);

}  // namespace tracta::mri

// What `demo` writes before it runs a pipeline: a phantom's scan and its truth, and an atlas of its own.
#pragma once

#include <cstdint>

#include "mri/bundles/atlas.hpp"
#include "mri/pipeline/job.hpp"
#include "mri/pipeline/scan_input.hpp"

namespace tracta::mri {

/// The head of mri/dwi/phantom_head.hpp in another space: larger, turned, shifted and smoothly bent. Labels
/// 2k + 1 and 2k + 2 are the parts of its brain that lie nearest to the two ends of bundle k, without the
/// bundles.
Atlas make_phantom_atlas(const Execution& execution);

/// Writes dwi.nii.gz with its table, and the true fibres as truth.tck. Returns what reading them would give.
Scan write_phantom(const Dwi& phantom, const FibreBatch& truth, const Path& folder, const Job& job);

/// Of all the head's bundles, in their order.
FibreBatch true_head_fibres();

}  // namespace tracta::mri

// The steps of `demo` on the nodding head: its scan and atlas, `run`'s pipeline, and the score.
#pragma once

#include <cstdint>
#include <functional>

#include "mri/pipeline/job.hpp"
#include "mri/report/scan_report.hpp"

namespace tracta::mri {

/// Of the whole brain. The head has few voxels, and so needs a tenth of a real scan's.
inline constexpr std::uint64_t kHeadDemoSeeds = 20'000;

/// Only writes the scan and its truth into `folder`, and the atlas into atlas/ there.
Summary write_head_demo(const Path& folder, std::uint64_t noise_seed, Job& job);

/// The same, with the results of `run` beside them. The user's own atlas plays no part.
Summary run_head_demo(const Path& folder, std::uint64_t noise_seed, std::uint64_t seeds, Job& job,
                      const std::function<Provenance()>& provenance);

}  // namespace tracta::mri

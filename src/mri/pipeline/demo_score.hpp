// How near `run` comes to the truth of the nodding head.
#pragma once

#include <span>

#include "mri/bundles/bundles.hpp"
#include "mri/pipeline/job.hpp"
#include "mri/preprocess/survey.hpp"

namespace tracta::mri {

/// `fa` is on the scan's grid. The bundles are those of the phantom's atlas, and FA is their first map.
Summary score_against_head(const Image& fa, const MotionRecord& motion, std::span<const Bundle> bundles);

}  // namespace tracta::mri

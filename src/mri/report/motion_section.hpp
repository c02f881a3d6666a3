// What a report says of motion, eddy currents and slices that lost signal.
#pragma once

#include "mri/preprocess/survey.hpp"
#include "mri/report/scan_report.hpp"

namespace tracta::mri {

enum class Damage : bool { remains, was_corrected };

/// `record` must outlive the section, and `scale` is the `brain_scale`.
Section motion_section(const MotionRecord& record, Damage damage, double scale);

}  // namespace tracta::mri

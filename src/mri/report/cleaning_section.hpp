// What a report says of the cleaning: each step before and after, and the methods.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/device/host.hpp"
#include "mri/preprocess/steps.hpp"
#include "mri/report/scan_report.hpp"
#include "mri/report/scan_slices.hpp"

namespace tracta::mri {

/// The same slices of several images, side by side.
struct Comparison {
  plot::Canvas picture;
  std::string title;
  std::string caption;
};

struct Panel {
  std::string label;
  std::function<Backdrop()> backdrop;
};

/// `brain` places the slices. `outline`, if given, is drawn on each.
Comparison compare(std::span<const Panel> panels, const Mask& brain, const Mask* outline, std::string title,
                   std::string caption, const Host& host);

/// The arguments must outlive it. `agreement` is the correlation of the two polarities, once they are
/// undistorted.
Section cleaning_section(const PerStep<StepOutcome>& steps, std::span<const Comparison> comparisons,
                         std::optional<double> agreement);

/// A paragraph that can be pasted into a paper, and its references.
Section methods_section(const PerStep<StepOutcome>& steps);

}  // namespace tracta::mri

// What a report says of the cleaning: each step before and after, and the methods.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mri/preprocess/distortion.hpp"
#include "mri/preprocess/steps.hpp"
#include "mri/report/scan_report.hpp"
#include "mri/report/scan_slices.hpp"

namespace tracta::mri {

/// One volume, before a step and after it.
struct StepChange {
  CleanStep step{};
  std::size_t volume = 0;
  double b = 0;
  Image before;
  Image after;
  /// Of the opposite phase encoding, before the distortion was undone.
  std::optional<Image> reversed;
};

/// What the cleaning did as a whole.
struct ColourChange {
  const Backdrop& before;
  /// The map `rgb`.
  const Image& after;
};

Backdrop direction_colours(const Image& rgb);

/// The arguments must outlive it. `agreement` is there if the distortion was corrected.
Section cleaning_section(const PerStep<StepOutcome>& steps, std::span<const StepChange> changes,
                         const ColourChange& colours, const Mask& brain,
                         const std::optional<PairAgreement>& agreement);

}  // namespace tracta::mri

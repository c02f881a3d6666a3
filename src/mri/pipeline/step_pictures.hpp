// Takes the report's pictures of a series before and after each step, since the steps change it in place.
#pragma once

#include <memory>
#include <vector>

#include "mri/preprocess/series.hpp"
#include "mri/preprocess/steps.hpp"
#include "mri/report/cleaning_section.hpp"

namespace tracta::mri {

class StepPictures {
 public:
  /// Without a brain it takes none. `series` must outlive it.
  StepPictures(const Series& series, std::shared_ptr<const Mask> brain);

  /// Keeps that volume as it is now. Distortion has two.
  void before(CleanStep step, std::size_t volume);
  /// `outline` is drawn on the pictures of motion.
  void after(CleanStep step, const Host& host, const Mask* outline = nullptr);

  std::vector<Comparison> comparisons;

 private:
  struct Kept {
    std::size_t volume;
    Image image;
  };

  const Series& series_;
  std::shared_ptr<const Mask> brain_;
  PerStep<std::vector<Kept>> kept_;
};

}  // namespace tracta::mri

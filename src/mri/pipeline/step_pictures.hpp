// Keeps one volume of a series before and after each step, for the report, since the steps change it in
// place.
#pragma once

#include <vector>

#include "mri/preprocess/series.hpp"
#include "mri/preprocess/steps.hpp"
#include "mri/report/cleaning_section.hpp"

namespace tracta::mri {

class StepPictures {
 public:
  /// `series` must outlive it.
  StepPictures(const Series& series, bool is_wanted) : series_(series), is_wanted_(is_wanted) {}

  /// A second call for the distortion names the volume of the opposite phase encoding.
  void before(CleanStep step, std::size_t volume);
  /// For a step that ran.
  void after(CleanStep step);

  std::vector<StepChange> changes;

 private:
  Image copy_of(std::size_t volume) const { return image_of(series_.grid(), series_.volumes()[volume]); }

  const Series& series_;
  bool is_wanted_;
  PerStep<std::optional<StepChange>> begun_;
};

}  // namespace tracta::mri

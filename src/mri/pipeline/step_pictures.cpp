#include "mri/pipeline/step_pictures.hpp"

namespace tracta::mri {

void StepPictures::before(CleanStep step, std::size_t volume) {
  if (!is_wanted_) return;
  if (std::optional<StepChange>& change = begun_.of(step)) {
    change->reversed = copy_of(volume);
  } else {
    change = {step, volume, series_.gradients[volume].b, copy_of(volume)};
  }
}

void StepPictures::after(CleanStep step) {
  std::optional<StepChange>& change = begun_.of(step);
  if (!change) return;
  change->after = copy_of(change->volume);
  changes.push_back(std::move(*change));
}

}  // namespace tracta::mri

#include "mri/preprocess/displacements.hpp"

#include <algorithm>

#include "mri/dwi/shells.hpp"
#include "mri/volume/brain_size.hpp"

namespace tracta::mri {

Displacements::Displacements(const Series& series, const Mask& brain)
    : frame(brain),
      scale(brain_scale(brain.grid, &brain)),
      view(field_of_view(series.samples.image)),
      reference(reference_volume(series.gradients)),
      poses(series.gradients.size()),
      encodings(series.acquisition.phase_encodings),
      knows_phase_axis(!encodings.empty()) {
  encodings.resize(poses.size(), {.axis = series.acquisition.slice_axis == 1 ? 0U : 1U});
}

std::size_t reference_volume(std::span<const Gradient> gradients) {
  const std::vector<Shell> shells = shells_of(gradients);
  return shells.empty() ? 0 : std::ranges::min(shells.front().volumes);
}

}  // namespace tracta::mri

#include "mri/preprocess/displacements.hpp"

#include <algorithm>
#include <cmath>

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

Matrix eddy_design(std::span<const Gradient> gradients, std::span<const std::size_t> members,
                   const Displacements& displacements) {
  Matrix design(members.size(), 4);
  for (std::size_t member = 0; member < members.size(); ++member) {
    const Gradient& gradient = gradients[members[member]];
    const double strength = (displacements.encodings[members[member]].sign < 0 ? -1 : 1) *
                            std::sqrt((gradient.b + 1) / (gradients[members.back()].b + 1));
    design(member, 0) = 1;
    for (std::size_t axis = 0; axis < 3; ++axis)
      design(member, 1 + axis) = strength * gradient.direction[axis];
  }
  return design;
}

Matrix fit_eddy_design(const Matrix& design, const Matrix& values) {
  Matrix normal = transposed(design) * design;
  for (std::size_t axis = 1; axis < 4; ++axis)
    normal(axis, axis) += 1e-3 * static_cast<double>(design.rows());
  return solved(normal, transposed(design) * values);
}

std::size_t reference_volume(std::span<const Gradient> gradients) {
  const std::vector<Shell> shells = shells_of(gradients);
  return shells.empty() ? 0 : std::ranges::min(shells.front().volumes);
}

}  // namespace tracta::mri

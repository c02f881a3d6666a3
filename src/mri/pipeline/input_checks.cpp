#include "mri/pipeline/input_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/progress.hpp"
#include "mri/dti/design.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/regions.hpp"

namespace tracta::mri {

void check_gradient_table(std::span<const Gradient> gradients, const Path& table, double max_b,
                          const Execution& execution) {
  std::vector<std::size_t> dropped;
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    if (!is_informative(gradients[volume])) dropped.push_back(volume);
  }
  if (!dropped.empty()) {
    warn(execution,
         fmt::format("{}: dropped the volumes that have b above {} and a zero vector, counting from 0: {}. A "
                     "scanner's trace image looks like this; if they are unweighted, set their b to 0.",
                     table.string(), kMaxUnweightedB, fmt::join(dropped, ", ")));
  }
  // No scanner reaches this, and every table in SI units passes it.
  constexpr double kMaxPlausibleB = 1e7;
  if (const double b = std::ranges::max(gradients, {}, &Gradient::b).b; b > kMaxPlausibleB) {
    throw file_error(table, fmt::format("its table has b={:g}, which looks like s/m²", b),
                     "Give b in s/mm², a million times less");
  }
  if (const auto cause = why_undetermined(gradients, max_b)) {
    const bool limited = std::isfinite(max_b);
    throw file_error(table,
                     fmt::format("the gradient table cannot determine a tensor{}: {}",
                                 limited ? " within --bmax" : "", *cause),
                     limited ? "Raise --bmax" : "Check that it is this scan's table, with b in s/mm²");
  }
}

std::shared_ptr<const Mask> mask_of_brain(const Dwi& dwi, const Path& scan, const Execution& execution) {
  auto brain = std::make_shared<const Mask>(brain_mask(dwi, execution));
  if (count_inside(*brain) == 0) {
    throw file_error(scan, "it has no signal in which to find a brain",
                     "Check the scan, or give a mask with --mask");
  }
  return brain;
}

std::shared_ptr<const Mask> mask_of_tensors(const Image& tensors, const Path& name) {
  auto filled = std::make_shared<const Mask>(nonzero_mask(tensors));
  if (count_inside(*filled) == 0)
    throw file_error(name, "all its tensors are zero, so there is nowhere to seed", "Fit the scan again");
  return filled;
}

std::shared_ptr<const Mask> mask_of_region(const Region& region, const Path& name, const Grid& grid) {
  Mask on_grid = rasterised(region, grid);
  if (count_inside(on_grid) == 0) {
    throw file_error(name, "this mask has no voxel within the image",
                     "Check that it is not empty, and that both lie in the same world space");
  }
  const auto* given = std::get_if<std::shared_ptr<const Mask>>(&region);
  return given != nullptr ? *given : std::make_shared<const Mask>(std::move(on_grid));
}

}  // namespace tracta::mri

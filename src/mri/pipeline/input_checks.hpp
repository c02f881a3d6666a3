// Checks that every front end makes, with messages that name the input at fault.
#pragma once

#include <memory>
#include <span>

#include "base/core/failure.hpp"
#include "tracta/dti.hpp"
#include "tracta/region.hpp"

namespace tracta::mri {

/// Warns of weighted volumes without a direction, and refuses a table that cannot determine a tensor.
void check_gradient_table(std::span<const Gradient> gradients, const Path& table, double max_b,
                          const Execution& execution);

/// Each throws where the mask would be empty.
std::shared_ptr<const Mask> mask_of_brain(const Dwi& dwi, const Path& scan, const Execution& execution);
std::shared_ptr<const Mask> mask_of_tensors(const Image& tensors, const Path& name);
/// A region that is a mask keeps its own grid.
std::shared_ptr<const Mask> mask_of_region(const Region& region, const Path& name, const Grid& grid);

}  // namespace tracta::mri

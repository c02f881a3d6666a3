// How another series stands to a scan: whether it lies on its grid, and which way it is phase encoded.
#pragma once

#include <optional>

#include "mri/pipeline/scan_input.hpp"
#include "mri/volume_io/axis_order.hpp"

namespace tracta::mri {

/// The order of its axes in which a grid is the scan's, if there is one.
std::optional<AxisOrder> order_onto(const Grid& grid, const Grid& of_scan);

/// The direction that all volumes share, whatever their readout times.
std::optional<SignedAxis> common_direction(const Acquisition& acquisition);

enum class Polarity { unknown, same, opposite, across };

/// In the world, so that it holds on any grid. `scan` has its acquisition.
Polarity polarity_of(const ImageHeader& header, const Scan& scan);

/// Whether their echo and repetition times agree within 2%, so that they measure the same signal. Empty where
/// their sidecars do not tell.
std::optional<bool> have_equal_times(const Scan& a, const Scan& b);

/// Without a gradient table all its volumes are b=0.
GradientTable table_of_series(const ImageHeader& header, Job& job);
/// Whether it has a .bval, with no weighted volume in it.
bool states_no_weighting(const ImageHeader& header);

/// With that table and its acquisition, and its axes in that order.
Scan load_onto(const ImageHeader& header, const AxisOrder& order, const Scan& scan, Job& job);

}  // namespace tracta::mri

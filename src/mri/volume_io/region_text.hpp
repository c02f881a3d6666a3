#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "base/core/failure.hpp"
#include "mri/volume_io/label_image.hpp"
#include "tracta/region.hpp"

namespace tracta::mri {

/// For help and messages.
inline constexpr std::string_view kRegionForms =
    "a mask file, FILE:LABEL, a sphere X,Y,Z,R, box:X0,Y0,Z0,X1,Y1,Z1 or plane:x=0";

/// The voxels of an image that hold `label`, or without one, those that are not zero.
struct ImageRegion {
  Path path;
  std::optional<double> label;
};

/// Reads `X,Y,Z,R`, `box:X0,Y0,Z0,X1,Y1,Z1`, `plane:x=0`, `FILE:LABEL` or `FILE`. The name of a file that
/// exists is always that file. Throws UsageError for a shape that is mistyped.
std::variant<Region, ImageRegion> parse_region(std::string_view text);

/// A file that is missing may be a mistyped shape, so the error lists the forms.
void check_region_file(const Path& path);

}  // namespace tracta::mri

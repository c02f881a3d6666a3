// DSI Studio's templates (.fib.gz) and named streamlines (.tt.gz), as far as the atlas uses these formats.
#pragma once

#include <vector>

#include "base/core/failure.hpp"
#include "mri/bundles/atlas.hpp"

namespace tracta::mri {

struct FibTemplate {
  /// The quantitative anisotropy (QA) of each voxel's first direction.
  Image anisotropy;
  Image isotropic;
  /// Three vectors a voxel in world axes, each as long as its QA.
  Image peaks;
};

FibTemplate read_fib_template(const Path& path);

/// `names` has a line for each bundle. A name loses its class, which is the part up to the first `_`, and a
/// bundle without streamlines is left out. A streamline keeps its ends, and just enough of its points to be
/// `step_mm` apart at most, where the file's are.
std::vector<AtlasBundle> read_tt_bundles(const Path& path, const Path& names, double step_mm);

}  // namespace tracta::mri

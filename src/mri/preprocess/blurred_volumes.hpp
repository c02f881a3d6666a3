// Some volumes of a series under a Gaussian blur, in no more memory than that blur needs.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "mri/preprocess/series.hpp"
#include "mri/registration/warp.hpp"

namespace tracta::mri {

class BlurredVolumes {
 public:
  /// A blur that is hardly wider than interpolation's own is left out, and the series must then outlive this.
  BlurredVolumes(const Series& series, std::span<const std::size_t> members, const VoxelBox& view,
                 double blur_mm, const Host& host);

  /// A place counts as seen where the blur does not reach past the view: the mirror image there stays as the
  /// head moves.
  const Source& operator[](std::size_t member) const { return sources_[member]; }

 private:
  std::shared_ptr<float[]> samples_;
  std::vector<Source> sources_;
};

}  // namespace tracta::mri

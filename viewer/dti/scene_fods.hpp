// The FODs of a scene: their tracker, their peaks, and the glyphs that the page draws of them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/math/dense.hpp"
#include "mri/pipeline/fod_input.hpp"
#include "tracta/tracking.hpp"

namespace tracta::viewer {

class SceneFods {
 public:
  SceneFods(const mri::FodInput& input, const Execution& execution);

  const FodTracker& tracker() const { return tracker_; }

  /// As `fod_peaks` gives them.
  const Image& peaks() const { return peaks_; }
  /// The l = 0 term, with 0 where that is not finite.
  Image total_density() const;

  /// Glyphs share one scale, on which the strong peaks of white matter are 1 long. The few that would be much
  /// longer are shrunk. Each voxel must lie in the grid. Nine floats a voxel: three vectors in world axes.
  std::vector<float> peak_glyphs(std::span<const std::uint32_t> voxels) const;
  /// 45 floats a voxel: the FOD up to degree 8, as the polynomial of mri/fod/polynomial.hpp in world axes.
  std::vector<float> fod_glyphs(std::span<const std::uint32_t> voxels) const;

 private:
  float glyph_scale(std::size_t voxel) const;

  Image fod_;

  FodTracker tracker_;
  Image peaks_;
  Image amplitudes_;
  double high_amplitude_;
  /// A row for each harmonic.
  Matrix to_polynomial_;
};

}  // namespace tracta::viewer

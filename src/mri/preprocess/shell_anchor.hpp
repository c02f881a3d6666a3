// Brings a group of aligned weighted volumes to the reference volume, whose contrast is another.
//
// Fluid is bright without weighting and dark with it, so the brain's surface lies further out in the
// reference. Where a scan cuts the brain off, or fluid has gathered on one side, that passes for a shift of
// some millimetres. So the match goes by the inside of the brain, whose ventricles and sulci have tissue on
// both sides.
#pragma once

#include <span>
#include <vector>

#include "mri/preprocess/blurred_volumes.hpp"
#include "mri/preprocess/displacements.hpp"
#include "mri/registration/mutual_information.hpp"

namespace tracta::mri {

struct HeadRegions {
  /// `scale` is the `brain_scale`.
  HeadRegions(const Mask& brain, double scale);

  /// With both sides of the brain's surface.
  Mask whole;
  /// Well away from that surface.
  Mask inside;
};

class ShellAnchor {
 public:
  /// `blur_mm` is for the reference. The arguments must outlive it.
  ShellAnchor(const Series& series, const HeadRegions& regions, double blur_mm, Displacements& displacements,
              const Host& host);

  /// Moves all the members alike, by what `count` points show. `blurred` has their volumes, under the same
  /// blur. `from_afar` also starts from where the whole head matches, and takes that where the inside shows
  /// too little, as in a plain phantom.
  void anchor(std::span<const std::size_t> members, const BlurredVolumes& blurred, std::size_t count,
              bool from_afar) const;

 private:
  SamplePoints points_for(std::span<const std::size_t> members, const Mask& region, std::size_t count) const;

  const Series& series_;
  const HeadRegions& regions_;
  Vec3 tolerance_{};
  Displacements& displacements_;
  const Host& host_;
  /// Blurred, and without its distortion.
  std::vector<float> reference_;
};

}  // namespace tracta::mri

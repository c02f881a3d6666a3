// Whether a rigid or affine registration has worked. A warp could make any two images look alike, so it is
// not what is judged.
#pragma once

#include "base/device/host.hpp"
#include "tracta/geometry.hpp"

namespace tracta::mri {

class Pyramid;

enum class MatchVerdict { good, doubtful, failed };

struct Likeness {
  /// From about 0, for images that have nothing to do with each other, to 1.
  double score() const;
  MatchVerdict verdict() const;

  /// The mean squared correlation in windows inside both heads, away from their outlines.
  double correlation = 0;
  /// The same with the images moved apart by most of a window.
  double chance = 0;
  /// The share of the local variance, which lies mostly at the outlines, that one image explains of the
  /// other.
  double explained = 0;
  /// The share of the smaller head that lies in the other.
  double overlap = 0;
  /// Whether, inside the heads, one image mostly falls where the other rises.
  bool is_falling = false;
};

/// `affine` takes the fixed world to the moving one. No detail finer than `spacing_mm` counts.
Likeness likeness_of(const Pyramid& moving, const Pyramid& fixed, const Affine& affine, double spacing_mm,
                     const Host& host);

}  // namespace tracta::mri

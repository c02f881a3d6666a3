#pragma once

#include <array>
#include <span>
#include <vector>

#include "mri/report/slices.hpp"

namespace tracta::mri {

struct Cut {
  View view;
  /// The share of the mask that lies below it on the world axis.
  double share;
};

inline constexpr std::array<Cut, 6> kSixCuts{{{View::axial, 0.15},
                                              {View::axial, 0.4},
                                              {View::axial, 0.62},
                                              {View::axial, 0.85},
                                              {View::coronal, 0.5},
                                              {View::sagittal, 0.5}}};

/// Slices side by side, placed by a mask.
class SliceRow {
 public:
  SliceRow(const Mask& mask, int width, std::span<const Cut> cuts = kSixCuts);

  /// `outline`, if given, is a backdrop of a mask.
  plot::Canvas draw(const Backdrop& backdrop, const Backdrop* outline = nullptr) const;

 private:
  std::vector<Camera> cameras_;
  /// On each camera's depth axis.
  std::vector<double> positions_;
};

/// Pixels.
inline constexpr int kPageWidth = 1192;
inline constexpr plot::Colour kOutlineColour{255, 196, 0};

}  // namespace tracta::mri

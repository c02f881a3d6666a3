#pragma once

#include <vector>

#include "mri/report/slices.hpp"

namespace tracta::mri {

/// Four axial slices from bottom to top, then a coronal and a sagittal one, placed by a mask.
class SliceRow {
 public:
  SliceRow(const Mask& mask, int width);

  /// `outline`, if given, is a backdrop of a mask.
  plot::Canvas draw(const Backdrop& backdrop, const Backdrop* outline = nullptr) const;

 private:
  std::vector<Camera> cameras_;
  /// On each camera's depth axis.
  std::vector<double> positions_;
};

inline constexpr plot::Colour kOutlineColour{255, 196, 0};

}  // namespace tracta::mri

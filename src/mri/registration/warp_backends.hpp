#pragma once

#include "mri/registration/warp.hpp"

namespace tracta::mri {

/// The coefficients of a cubic B-spline through a source's view, with a border round them.
struct Spline {
  static constexpr std::size_t kBorder = 2;
  /// So many floats may be read before the first coefficient and after the last.
  static constexpr std::size_t kSlack = 32;

  /// With the border.
  Size size;
  const float* coefficients = nullptr;
};

/// `sampled` has its sizes.
void sample_reference(const SamplePoints& points, const Source& source, const Warp& warp, Gradients gradients,
                      Sampled& sampled);
void sample_simd(const SamplePoints& points, const Source& source, const Warp& warp, Gradients gradients,
                 Sampled& sampled);

/// One slice of the view. They do not read the source's values.
void resample_reference(const Spline& spline, const Source& source, const Warp& warp,
                        const OffResonance& field, std::size_t z, float* volume);
void resample_simd(const Spline& spline, const Source& source, const Warp& warp, const OffResonance& field,
                   std::size_t z, float* volume);

}  // namespace tracta::mri

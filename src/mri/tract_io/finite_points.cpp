// Every point that is read passes through here, and in a .tck file this is what finds a fibre's end.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/tract_io/finite_points.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <cmath>

#include "mri/tract_io/fibre_formats.hpp"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t count_finite_floats(const float* values, std::size_t count) {
  const hn::ScalableTag<float> d;
  const std::size_t lanes = hn::Lanes(d);
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto bad = hn::Not(hn::IsFinite(hn::LoadU(d, values + i)));
    if (!hn::AllFalse(d, bad)) return i + static_cast<std::size_t>(hn::FindFirstTrue(d, bad));
  }
  while (i < count && std::isfinite(values[i])) ++i;
  return i;
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(count_finite_floats);

std::size_t count_finite(std::span<const Point> points) {
  const auto* values = reinterpret_cast<const float*>(points.data());
  return HWY_DYNAMIC_DISPATCH(count_finite_floats)(values, 3 * points.size()) / 3;
}

}  // namespace tracta::mri
#endif

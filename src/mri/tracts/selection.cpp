#include "mri/tracts/selection.hpp"

#include <cmath>

#include "mri/tracts/measures.hpp"

namespace tracta::mri {
namespace {

/// Points are floats, so twenty steps of 0.5 mm add up to 10 mm only within about this share.
constexpr double kLengthRounding = 1e-5;

}  // namespace

FibreSelection::FibreSelection(const SelectionOptions& options, const Execution& execution)
    : regions_(options.include, options.exclude),
      min_length_(options.min_length * (1 - kLengthRounding)),
      max_length_(options.max_length * (1 + kLengthRounding)),
      backend_(choose_cpu_backend(execution)) {}

bool FibreSelection::keeps(std::span<const Point> fibre) const {
  if (min_length_ > 0 || std::isfinite(max_length_)) {
    const double length = fibre_length(fibre, backend_);
    if (length < min_length_ || length > max_length_) return false;
  }
  return regions_.keeps(fibre);
}

}  // namespace tracta::mri

#include "mri/dwi/gradients.hpp"

#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {

bool is_informative(const Gradient& gradient) {
  return gradient.b <= kMaxUnweightedB || norm(gradient.direction) > 0;
}

void validate_dwi(const Dwi& dwi) {
  validate_image(dwi.image, dwi.gradients.size(), "a scan with this gradient table");
  for (const Gradient& gradient : dwi.gradients) {
    const double length = norm(gradient.direction);
    if (!(gradient.b >= 0 && std::isfinite(gradient.b) && (length == 0 || std::abs(length - 1) < 1e-4))) {
      throw UsageError("each gradient needs a finite b of 0 or more, and a direction of length 1 or 0.");
    }
  }
}

}  // namespace tracta::mri

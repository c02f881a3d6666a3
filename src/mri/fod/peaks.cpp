#include "mri/fod/peaks.hpp"

#include <algorithm>

#include "base/device/cpu_backend.hpp"
#include "base/math/algebra.hpp"
#include "mri/fod/axes.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

const std::vector<AxisNeighbours>& axis_neighbours() {
  static const std::vector<AxisNeighbours> kNeighbours = [] {
    // 12°, which lies between the first ring around an axis and the second.
    constexpr double kRingCosine = 0.978;
    const std::span<const Vec3> axes = even_axes();
    std::vector<AxisNeighbours> all(axes.size());
    for (std::size_t own = 0; own < axes.size(); ++own) {
      std::vector<std::pair<double, std::uint16_t>> ring;
      for (std::size_t other = 0; other < axes.size(); ++other) {
        const double cosine = std::abs(dot(axes[own], axes[other]));
        if (other != own && cosine > kRingCosine) ring.emplace_back(-cosine, other);
      }
      std::ranges::sort(ring);
      for (std::size_t i = 0; i < all[own].size(); ++i)
        all[own][i] = ring[std::min(i, ring.size() - 1)].second;
    }
    return all;
  }();
  return kNeighbours;
}

}  // namespace tracta::mri

namespace tracta {

Image fod_peaks(const Image& fod, const Execution& execution) {
  const std::size_t degree = mri::validate_fods(fod);
  const mri::FloatImage peaks(fod.grid, 3 * mri::kPeaks);
  const Mask filled = mri::filled_voxels(fod);
  mri::run_model({"Finding peaks", mri::every_volume(fod), mri::planes_of(peaks),
                  mri::peak_finder(degree, choose_cpu_backend(execution))},
                 fod, &filled, execution);
  return peaks.image;
}

}  // namespace tracta

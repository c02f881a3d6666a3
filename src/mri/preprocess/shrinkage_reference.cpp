// The shrinkage as it is defined, from all the eigenvectors of a patch's covariance.
#include <numeric>
#include <vector>

#include "base/math/dense.hpp"
#include "mri/preprocess/shrinkage.hpp"

namespace tracta::mri {
namespace {

class ReferenceShrinker final : public Shrinker {
 public:
  explicit ReferenceShrinker(std::size_t volumes) : volumes_(volumes) {}

  std::size_t row_length() const override { return volumes_; }

  float add_estimates(const Patch& patch) override {
    const std::size_t voxels = patch.rows.size();
    std::vector<double> mean(volumes_);
    Matrix centred(voxels, volumes_);
    for (std::size_t volume = 0; volume < volumes_; ++volume) {
      for (const float* row : patch.rows) mean[volume] += row[volume] / static_cast<double>(voxels);
      for (std::size_t voxel = 0; voxel < voxels; ++voxel)
        centred(voxel, volume) = patch.rows[voxel][volume] - mean[volume];
    }
    const Spectrum spectrum = symmetric_spectrum(transposed(centred) * centred);
    const double unit = static_cast<double>(voxels - 1) * patch.variance;
    const bool stays = std::accumulate(spectrum.values.begin(), spectrum.values.end(), 0.0) >
                       ShrinkageRule::kMostTrace * unit;

    const ShrinkageRule rule(volumes_, voxels);
    Matrix shares(volumes_, volumes_);
    double kept = 0;
    for (std::size_t k = 0; k < volumes_; ++k)
      kept += shares(k, k) = stays ? 1 : rule.share(spectrum.values[k] / unit);
    const Matrix estimate = centred * (spectrum.vectors * shares * transposed(spectrum.vectors));
    const double weight = ShrinkageRule::weight(kept);
    for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
      for (std::size_t volume = 0; volume < volumes_; ++volume)
        patch.sums[voxel][volume] += static_cast<float>(weight * (mean[volume] + estimate(voxel, volume)));
    }
    return static_cast<float>(weight);
  }

 private:
  std::size_t volumes_;
};

}  // namespace

std::unique_ptr<Shrinker> reference_shrinker(std::size_t volumes) {
  return std::make_unique<ReferenceShrinker>(volumes);
}

}  // namespace tracta::mri

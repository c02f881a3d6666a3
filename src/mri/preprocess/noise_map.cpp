#include "mri/preprocess/noise_map.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "base/math/dense.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

constexpr double kMostCoefficientsPerDirection = 0.76;
/// Of a shell. More would cost time, and hardly steady a map that is smoothed anyway.
constexpr std::size_t kMostComponents = 24;
constexpr std::size_t kMostShellVolumes = 64;
constexpr double kSmoothingVoxels = 2;
/// So many volumes stand for all in the correction for the magnitude.
constexpr std::size_t kRicianVolumes = 6;

/// Orthonormal combinations of a shell's volumes, in which no signal that is smooth over the sphere shows.
struct ResidualComponents {
  std::vector<std::size_t> volumes;
  std::vector<std::vector<float>> weights;
};

/// The powers (g·h)ˡ span the even harmonics up to order l, so the residuals are the null space of their
/// matrix.
std::vector<std::vector<float>> null_space(std::span<const Gradient> gradients, const Shell& shell,
                                           int order) {
  const std::size_t count = shell.volumes.size();
  Matrix powers(count, count);
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < count; ++b)
      powers(a, b) =
          std::pow(dot(gradients[shell.volumes[a]].direction, gradients[shell.volumes[b]].direction), order);
  }
  const Spectrum spectrum = symmetric_spectrum(powers);
  std::vector<std::vector<float>> basis;
  // Repeats of a direction may differ by rounding.
  for (std::size_t k = 0; k < count && spectrum.values[k] < 1e-6 * spectrum.values.back(); ++k) {
    std::vector<float>& weights = basis.emplace_back(count);
    for (std::size_t a = 0; a < count; ++a) weights[a] = static_cast<float>(spectrum.vectors(a, k));
  }
  return basis;
}

std::vector<ResidualComponents> residual_components(std::span<const Gradient> gradients) {
  std::vector<ResidualComponents> components;
  for (Shell& shell : shells_of(gradients)) {
    // Unweighted volumes differ by the pulse, more than by noise.
    if (shell.b <= kMaxUnweightedB) continue;
    if (const std::size_t all = shell.volumes.size(); all > kMostShellVolumes) {
      for (std::size_t k = 0; k < kMostShellVolumes; ++k)
        shell.volumes[k] = shell.volumes[k * all / kMostShellVolumes];
      shell.volumes.resize(kMostShellVolumes);
    }
    const auto count = static_cast<double>(shell.volumes.size());
    for (const int order : {6, 4, 2}) {
      std::vector<std::vector<float>> basis = null_space(gradients, shell, order);
      // A few directions, or a few that lie in one plane, leave a residual that holds a tensor's own shape.
      const double coefficients = std::max(6.0, count - static_cast<double>(basis.size()));
      if (coefficients > kMostCoefficientsPerDirection * count) continue;
      basis.resize(std::min(basis.size(), kMostComponents));
      components.push_back({shell.volumes, std::move(basis)});
      break;
    }
  }
  return components;
}

/// The alternating sum over each cube of eight voxels keeps white noise as it is, and cancels the smooth
/// errors that motion and the pulse leave. It stands at the cube's lowest corner.
class CubeDifferences {
 public:
  explicit CubeDifferences(const Size& size) : size_(size), area_(size[0] * size[1]) {
    // Along an axis of one voxel there is nothing to subtract.
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (size[axis] == 1) continue;
      for (std::size_t corner = 0, known = offsets_.size(); corner < known; ++corner) {
        offsets_.push_back(offsets_[corner] + strides_of(size)[axis]);
        signs_[corner] *= std::numbers::sqrt2_v<float> / 2;
        signs_.push_back(-signs_[corner]);
      }
    }
  }

  /// 1 where the whole cube is measured.
  std::vector<float> valid(std::span<const std::uint8_t> measured) const {
    std::vector<float> flags(measured.size());
    const auto cubes = [&](std::size_t axis) { return std::max<std::size_t>(size_[axis] - 1, 1); };
    for (std::size_t row = 0; row < cubes(2) * cubes(1); ++row) {
      const std::size_t first = row / cubes(1) * area_ + row % cubes(1) * size_[0];
      for (std::size_t voxel = first; voxel < first + cubes(0); ++voxel) {
        std::uint8_t all = 1;
        for (const std::size_t offset : offsets_) all &= measured[voxel + offset];
        flags[voxel] = all;
      }
    }
    return flags;
  }

  /// Summed over the components.
  std::vector<float> squares(const Volumes& volumes, std::span<const ResidualComponents> shells,
                             const Host& host) const {
    constexpr std::size_t kSlicesAtOnce = 6;
    std::vector<float> total(voxels_in(size_));
    host.for_each((size_[2] + kSlicesAtOnce - 1) / kSlicesAtOnce, [&](std::size_t slab, unsigned) {
      const std::size_t first = slab * kSlicesAtOnce * area_;
      const std::size_t count = std::min(total.size() - first, kSlicesAtOnce * area_ + offsets_.back());
      if (count <= offsets_.back()) return;
      std::vector<float> component(count), difference(count - offsets_.back());
      std::vector<const float*> rows, corners;
      for (const std::size_t offset : offsets_) corners.push_back(&component[offset]);
      for (const ResidualComponents& shell : shells) {
        rows.clear();
        for (const std::size_t volume : shell.volumes) rows.push_back(&volumes[volume][first]);
        for (const std::vector<float>& weights : shell.weights) {
          combine_rows(rows, weights, component, host.backend);
          combine_rows(corners, signs_, difference, host.backend);
          float* const sum = &total[first];
          const float* const value = difference.data();
          const std::size_t length = difference.size();
#pragma omp simd
          for (std::size_t i = 0; i < length; ++i) sum[i] += value[i] * value[i];
        }
      }
    });
    return total;
  }

 private:
  Size size_;
  std::size_t area_;
  std::vector<std::size_t> offsets_{0};
  std::vector<float> signs_{1};
};

/// Of a χ² with that many degrees of freedom, over their number.
struct CappedChiSquare {
  explicit CappedChiSquare(double freedom) {
    // The 95th percentile, by Wilson and Hilferty's cube root.
    cap = std::pow(1 - 2 / (9 * freedom) + 1.645 * std::sqrt(2 / (9 * freedom)), 3);
    const double x = cap * freedom / 2;
    mean = lower_gamma_share(freedom / 2 + 1, x) + cap * (1 - lower_gamma_share(freedom / 2, x));
  }

  /// The regularised incomplete gamma function, by its series.
  static double lower_gamma_share(double a, double x) {
    int sign = 0;
    double term = std::exp(a * std::log(x) - x - lgamma_r(a + 1, &sign)), sum = 0;
    for (int n = 1; term > 1e-12; ++n) {
      sum += term;
      term *= x / (a + n);
    }
    return sum;
  }

  double cap;
  double mean;
};

/// The variance of a Rician magnitude over that of the noise, given its mean squared in the same unit. This
/// fit to Koay and Basser's factor (J Magn Reson 179, 2006) is within 0.3% of it.
inline float rician_variance_share(float squared_mean) {
  constexpr float kOfNoiseAlone = std::numbers::pi_v<float> / 2;
  const float above = squared_mean - kOfNoiseAlone;
  const float t = (above + std::abs(above)) / 2;
  return 1 - (kOfNoiseAlone - 1) * (1 + 0.07388F * t) / (1 + t * (0.53571F + 0.11491F * t));
}

class NoiseMapper {
 public:
  NoiseMapper(const Volumes& volumes, std::vector<float> valid, const Host& host)
      : volumes_(volumes), host_(host), valid_(std::move(valid)), part_(valid_.size()) {
    coverage_ = filtered(valid_, volumes.size, taps_, host);
  }

  /// The local mean of `squares` over `freedom`, without their largest values, which are no noise.
  std::vector<float> robust_variance(std::span<const float> squares, double freedom) {
    const CappedChiSquare chi_square(freedom);
    const auto scale = static_cast<float>(1 / freedom), cap = static_cast<float>(chi_square.cap),
               gain = static_cast<float>(1 / chi_square.mean);
    std::vector<float> variance(squares.size());
    const float *const square = squares.data(), *const last = variance.data();
    local_mean(variance, [=](std::size_t i) { return scale * square[i]; });
    for (int round = 0; round < 3; ++round) {
      local_mean(variance, [=](std::size_t i) {
        const float own = scale * square[i], most = cap * last[i];
        return gain * (own < most ? own : most);
      });
    }
    return variance;
  }

  /// A magnitude varies less than its noise where the signal is low.
  std::vector<float> before_magnitude(std::span<const float> variance, std::span<const std::size_t> members) {
    const std::vector<float> box(3, 1.0F / 3);
    const std::size_t count = std::min(kRicianVolumes, members.size());
    std::vector<std::vector<float>> means(count);
    host_.for_each(count, [&](std::size_t k, unsigned) {
      means[k] = filtered(volumes_[members[(2 * k + 1) * members.size() / (2 * count)]], volumes_.size,
                          {box, box, box}, host_.alone());
    });
    std::vector<float> noise(variance.begin(), variance.end()), shares(variance.size());
    float *const share = shares.data(), *const guess = noise.data();
    const float* const seen = variance.data();
    const float each = 1 / static_cast<float>(count);
    for (int round = 0; round < 4; ++round) {
      std::ranges::fill(shares, 0.0F);
      for (const std::vector<float>& mean : means) {
        each_voxel([=, signal = mean.data()](std::size_t i) {
          const float squared = signal[i] * signal[i];
          share[i] += each * rician_variance_share(squared / (guess[i] + 1e-8F * squared + 1e-30F));
        });
      }
      local_mean(shares, [=](std::size_t i) { return share[i]; });
      each_voxel([=](std::size_t i) { guess[i] = seen[i] / (share[i] + 1e-6F); });
    }
    return noise;
  }

 private:
  template <class Work>
  void each_voxel(Work work) const {
    const std::size_t area = volumes_.size[0] * volumes_.size[1];
    host_.for_each(volumes_.size[2], [area, &work](std::size_t z, unsigned) {
      const Work own = work;
      const std::size_t first = z * area, end = first + area;
#pragma omp simd
      for (std::size_t i = first; i < end; ++i) own(i);
    });
  }

  /// Over the valid voxels.
  template <class Value>
  void local_mean(std::span<float> mean, Value value) {
    each_voxel(
        [=, part = part_.data(), valid = valid_.data()](std::size_t i) { part[i] = valid[i] * value(i); });
    filter_volume(part_, mean, volumes_.size, taps_, host_);
    each_voxel(
        [sum = mean.data(), coverage = coverage_.data()](std::size_t i) { sum[i] /= coverage[i] + 1e-20F; });
  }

  const Volumes& volumes_;
  const Host& host_;
  Taps taps_ = gaussian_taps({kSmoothingVoxels, kSmoothingVoxels, kSmoothingVoxels});
  std::vector<float> valid_;
  std::vector<float> part_;
  std::vector<float> coverage_;
};

}  // namespace

bool shows_noise(std::span<const Gradient> gradients) { return !residual_components(gradients).empty(); }

std::vector<std::uint8_t> measured_voxels(const Volumes& volumes, const Host& host) {
  const std::size_t area = volumes.size[0] * volumes.size[1];
  std::vector<std::uint8_t> measured(voxels_in(volumes.size));
  host.for_each(volumes.size[2], [&](std::size_t z, unsigned) {
    std::uint8_t* const flag = &measured[z * area];
    const std::size_t length = area;
    for (std::size_t volume = 0; volume < volumes.count(); ++volume) {
      const float* const sample = &volumes[volume][z * area];
#pragma omp simd
      for (std::size_t i = 0; i < length; ++i) flag[i] |= sample[i] != 0 ? 1 : 0;
      if (std::find(flag, flag + length, 0) == flag + length) break;
    }
  });
  return measured;
}

std::vector<float> noise_map(const Volumes& volumes, std::span<const Gradient> gradients, const Host& host) {
  const std::vector<ResidualComponents> shells = residual_components(gradients);
  std::vector<std::size_t> members;
  double freedom = 0;
  for (const ResidualComponents& shell : shells) {
    members.insert(members.end(), shell.volumes.begin(), shell.volumes.end());
    freedom += static_cast<double>(shell.weights.size());
  }
  const std::vector<std::uint8_t> measured = measured_voxels(volumes, host);
  const CubeDifferences cubes(volumes.size);
  NoiseMapper mapper(volumes, cubes.valid(measured), host);
  const std::vector<float> variance = mapper.robust_variance(cubes.squares(volumes, shells, host), freedom);
  std::vector<float> noise = mapper.before_magnitude(variance, members);
  const std::size_t area = volumes.size[0] * volumes.size[1];
  host.for_each(volumes.size[2], [&](std::size_t z, unsigned) {
    for (std::size_t voxel = z * area; voxel < (z + 1) * area; ++voxel)
      noise[voxel] = measured[voxel] != 0 ? std::sqrt(noise[voxel]) : 0;
  });
  return noise;
}

}  // namespace tracta::mri

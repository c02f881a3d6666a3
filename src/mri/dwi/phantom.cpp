#include "mri/dwi/phantom.hpp"

#include <algorithm>
#include <numbers>
#include <vector>

#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/algebra.hpp"
#include "base/math/random.hpp"
#include "base/math/symmetric3.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr double kDegree = std::numbers::pi / 180;
constexpr double kVoxelMm = 2;
constexpr double kWhiteSignal = 800;
/// mm²/s.
constexpr double kAlongFibres = 1.7e-3;
constexpr double kAcrossFibres = 0.3e-3;

/// Fibres are the circles round one axis that pass through an elliptical cross-section. Lengths in mm.
struct Bundle {
  Vec3 centre;
  /// Unit vectors at right angles: the axis, and from the centre to the middle of the arc.
  Vec3 axis;
  Vec3 outward;
  double radius;
  double half_angle;
  double half_thickness;
  double half_width;

  /// Which circle a point is on: its radius, and its height along the axis.
  std::array<double, 2> circle_through(const Vec3& point) const {
    return {norm(cross(axis, point - centre)), dot(axis, point - centre)};
  }
  Vec3 direction_at(const Vec3& point) const { return normalised(cross(axis, point - centre)); }

  /// Whether the point lies at least `margin` inside.
  bool holds(const Vec3& point, double margin = 0) const {
    const auto [own_radius, height] = circle_through(point);
    const double across = (own_radius - radius) / (half_thickness - margin);
    const double aside = height / (half_width - margin);
    return across * across + aside * aside <= 1 &&
           dot(outward, point - centre) >= own_radius * std::cos(half_angle - margin / radius);
  }
};

/// Loosely: the corpus callosum and its two forceps, and on each side a corticospinal tract and an arcuate.
constexpr std::array<Bundle, 7> kBundles{{
    {{0, 0, 44}, {0, 1, 0}, {0, 0, -1}, 24, 85 * kDegree, 5, 24},
    {{0, 62, 4}, {0, 0, 1}, {0, -1, 0}, 22, 100 * kDegree, 5, 9},
    {{0, -60, 2}, {0, 0, 1}, {0, 1, 0}, 22, 105 * kDegree, 5, 9},
    {{-96, 0, -24}, {0, 1, 0}, {0.96, 0, 0.28}, 76, 31 * kDegree, 5, 13},
    {{96, 0, -24}, {0, 1, 0}, {-0.96, 0, 0.28}, 76, 31 * kDegree, 5, 13},
    {{-52, -2, 0}, {1, 0, 0}, {0, -0.96, 0.28}, 22, 135 * kDegree, 5, 6},
    {{52, -2, 0}, {1, 0, 0}, {0, -0.96, 0.28}, 22, 135 * kDegree, 5, 6},
}};

const Bundle* bundle_at(const Vec3& point, double margin = 0) {
  const auto* const found =
      std::ranges::find_if(kBundles, [&](const Bundle& bundle) { return bundle.holds(point, margin); });
  return found == kBundles.end() ? nullptr : found;
}

bool in_ellipsoid(const Vec3& from_centre, const Vec3& radii) {
  return norm({from_centre[0] / radii[0], from_centre[1] / radii[1], from_centre[2] / radii[2]}) <= 1;
}

struct Tissue {
  double signal = 0;
  double across = 0;
  double along = 0;
  Vec3 direction{};
};

Tissue tissue_at(const Vec3& point) {
  if (!in_ellipsoid(point, {72, 88, 58})) return {};
  if (const Bundle* bundle = bundle_at(point))
    return {kWhiteSignal, kAcrossFibres, kAlongFibres, bundle->direction_at(point)};
  const bool in_ventricle = in_ellipsoid({std::abs(point[0]) - 8, point[1], point[2] - 2}, {5, 26, 9});
  return in_ventricle ? Tissue{2000, 3e-3, 3e-3} : Tissue{1100, 0.8e-3, 0.8e-3};
}

/// The directions follow a golden-angle spiral over a hemisphere.
std::vector<Gradient> phantom_gradients() {
  constexpr int kDirections = 30;
  std::vector<Gradient> gradients;
  for (int k = 0; k < kDirections; ++k) {
    if (k % 10 == 0) gradients.emplace_back();
    const double z = (k + 0.5) / kDirections;
    const double angle = k * std::numbers::pi * (3 - std::sqrt(5.0));
    gradients.push_back(
        {{std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z}, 1000});
  }
  return gradients;
}

/// The magnitude of a complex signal with Gaussian noise in both parts (Box and Muller).
float with_noise(float signal, std::uint64_t sample) {
  constexpr auto kSigma = static_cast<float>(kWhiteSignal / kPhantomSignalToNoise);
  const std::array<std::uint32_t, 4> words = random_words(0, sample);
  const float noise = kSigma * std::sqrt(-2 * std::log(unit_interval(words[0])));
  const float cosine = signal > 0 ? std::cos(std::numbers::pi_v<float> * unit_interval(words[1])) : 0;
  return std::sqrt(std::max(signal * signal + 2 * signal * noise * cosine + noise * noise, 0.0F));
}

}  // namespace

Dwi make_phantom(const Execution& execution) {
  const Grid grid{{80, 96, 64}, {{{{-kVoxelMm, 0, 0}, {0, kVoxelMm, 0}, {0, 0, kVoxelMm}}}, {79, -95, -63}}};
  const std::vector<Gradient> gradients = phantom_gradients();
  const std::size_t voxels = grid.voxel_count();
  const auto samples = allocate_zeroed<std::int16_t>(voxels * gradients.size());
  const std::size_t slice_voxels = grid.size[0] * grid.size[1];
  Progress progress(execution, "Making the phantom", grid.size[2]);
  parallel_for(thread_count(execution), grid.size[2], [&](std::size_t slice, unsigned) {
    std::vector<Tissue> tissues(slice_voxels);
    for (std::size_t i = 0; i < slice_voxels; ++i) {
      tissues[i] = tissue_at(grid.voxel_to_world * voxel_coordinates(grid, slice * slice_voxels + i));
    }
    for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
      std::size_t sample = volume * voxels + slice * slice_voxels;
      for (const Tissue& tissue : tissues) {
        const double cosine = dot(gradients[volume].direction, tissue.direction);
        const double diffusivity = tissue.across + (tissue.along - tissue.across) * cosine * cosine;
        const double signal =
            tissue.signal > 0 ? tissue.signal * std::exp(-gradients[volume].b * diffusivity) : 0;
        samples.get()[sample] =
            static_cast<std::int16_t>(std::lrint(with_noise(static_cast<float>(signal), sample)));
        ++sample;
      }
    }
    progress.advance(1);
  });
  return {{grid, gradients.size(), SampleType::int16, samples}, gradients};
}

FibreBatch phantom_paths() {
  FibreBatch paths;
  for (const Bundle& bundle : kBundles) {
    const Vec3 sideways = cross(bundle.axis, bundle.outward);
    const int steps = static_cast<int>(bundle.half_angle * bundle.radius);
    for (const double height : {-0.6, 0.0, 0.6}) {
      for (int step = -steps; step <= steps; ++step) {
        const double angle = step / bundle.radius;
        paths.points.push_back(
            to_point(bundle.centre + (height * bundle.half_width) * bundle.axis +
                     bundle.radius * (std::cos(angle) * bundle.outward + std::sin(angle) * sideways)));
      }
      paths.end_fibre();
    }
  }
  return paths;
}

PhantomMapErrors phantom_map_errors(const Image& fa, const Image& v1) {
  const std::size_t voxels = fa.grid.voxel_count();
  const std::span<const float> directions = float_samples(v1);
  double fa_sum = 0;
  double angle_sum = 0;
  double count = 0;
  for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
    const Vec3 point = fa.grid.voxel_to_world * voxel_coordinates(fa.grid, voxel);
    const Bundle* const bundle = bundle_at(point, kVoxelMm / 2);
    if (bundle == nullptr || tissue_at(point).signal == 0) continue;
    const Vec3 direction{directions[voxel], directions[voxels + voxel], directions[2 * voxels + voxel]};
    fa_sum += float_samples(fa)[voxel];
    angle_sum += std::acos(std::min(1.0, std::abs(dot(direction, bundle->direction_at(point)))));
    ++count;
  }
  return {fractional_anisotropy({kAlongFibres, kAcrossFibres, kAcrossFibres}), fa_sum / count,
          angle_sum / count / kDegree};
}

void PhantomPathErrors::add(const FibreBatch& fibres) {
  fibres_ += fibres.size();
  for (std::size_t index = 0; index < fibres.size(); ++index) {
    const std::span<const Point> fibre = fibres.fibre(index);
    const Vec3 middle = to_vec3(fibre[fibre.size() / 2]);
    // Interpolation spreads a bundle by up to a voxel.
    const Bundle* const bundle = bundle_at(middle, -kVoxelMm);
    if (bundle == nullptr) continue;
    ++fibres_in_bundles_;
    points_ += fibre.size();
    const auto [radius, height] = bundle->circle_through(middle);
    for (const Point& point : fibre) {
      const auto [own_radius, own_height] = bundle->circle_through(to_vec3(point));
      distance_sum_mm_ += norm({own_radius - radius, own_height - height, 0});
    }
  }
}

}  // namespace tracta::mri

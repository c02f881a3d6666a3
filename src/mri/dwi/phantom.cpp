#include "mri/dwi/phantom.hpp"

#include <algorithm>
#include <vector>

#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/algebra.hpp"
#include "base/math/symmetric3.hpp"
#include "mri/dwi/phantom_parts.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr double kVoxelMm = 2;
/// mm²/s.
constexpr double kAlongFibres = 1.7e-3;
constexpr double kAcrossFibres = 0.3e-3;

/// Loosely: the corpus callosum and its two forceps, and on each side a corticospinal tract and an arcuate.
constexpr std::array<ArcBundle, 7> kBundles{{
    {{0, 0, 44}, {0, 1, 0}, {0, 0, -1}, 24, 85 * kPhantomDegree, 5, 24},
    {{0, 62, 4}, {0, 0, 1}, {0, -1, 0}, 22, 100 * kPhantomDegree, 5, 9},
    {{0, -60, 2}, {0, 0, 1}, {0, 1, 0}, 22, 105 * kPhantomDegree, 5, 9},
    {{-96, 0, -24}, {0, 1, 0}, {0.96, 0, 0.28}, 76, 31 * kPhantomDegree, 5, 13},
    {{96, 0, -24}, {0, 1, 0}, {-0.96, 0, 0.28}, 76, 31 * kPhantomDegree, 5, 13},
    {{-52, -2, 0}, {1, 0, 0}, {0, -0.96, 0.28}, 22, 135 * kPhantomDegree, 5, 6},
    {{52, -2, 0}, {1, 0, 0}, {0, -0.96, 0.28}, 22, 135 * kPhantomDegree, 5, 6},
}};

const ArcBundle* bundle_at(const Vec3& point, double margin = 0) {
  const auto* const found =
      std::ranges::find_if(kBundles, [&](const ArcBundle& bundle) { return bundle.holds(point, margin); });
  return found == kBundles.end() ? nullptr : found;
}

bool in_ellipsoid(const Vec3& from_centre, const Vec3& radii) {
  return norm({from_centre[0] / radii[0], from_centre[1] / radii[1], from_centre[2] / radii[2]}) <= 1;
}

PhantomTissue tissue_at(const Vec3& point) {
  if (!in_ellipsoid(point, {72, 88, 58})) return {};
  if (const ArcBundle* bundle = bundle_at(point))
    return {kPhantomWhiteSignal, kAcrossFibres, kAlongFibres, bundle->direction_at(point)};
  const bool in_ventricle = in_ellipsoid({std::abs(point[0]) - 8, point[1], point[2] - 2}, {5, 26, 9});
  return in_ventricle ? PhantomTissue{2000, 3e-3, 3e-3} : PhantomTissue{1100, 0.8e-3, 0.8e-3};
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
    std::vector<PhantomTissue> tissues(slice_voxels);
    for (std::size_t i = 0; i < slice_voxels; ++i) {
      tissues[i] = tissue_at(grid.voxel_to_world * voxel_coordinates(grid, slice * slice_voxels + i));
    }
    for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
      std::size_t sample = volume * voxels + slice * slice_voxels;
      for (const PhantomTissue& tissue : tissues) {
        samples.get()[sample] = noisy_phantom_sample(tissue.signal_under(gradients[volume]), 0, sample);
        ++sample;
      }
    }
    progress.advance(1);
  });
  return {{grid, gradients.size(), SampleType::int16, samples}, gradients};
}

FibreBatch phantom_paths() {
  FibreBatch paths;
  for (const ArcBundle& bundle : kBundles) {
    for (const double aside : {-0.6, 0.0, 0.6}) bundle.add_fibre(0, aside, paths);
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
    const ArcBundle* const bundle = bundle_at(point, kVoxelMm / 2);
    if (bundle == nullptr || tissue_at(point).signal == 0) continue;
    const Vec3 direction{directions[voxel], directions[voxels + voxel], directions[2 * voxels + voxel]};
    fa_sum += float_samples(fa)[voxel];
    angle_sum += std::acos(std::min(1.0, std::abs(dot(direction, bundle->direction_at(point)))));
    ++count;
  }
  return {fractional_anisotropy({kAlongFibres, kAcrossFibres, kAcrossFibres}), fa_sum / count,
          angle_sum / count / kPhantomDegree};
}

void PhantomPathErrors::add(const FibreBatch& fibres) {
  fibres_ += fibres.size();
  for (std::size_t index = 0; index < fibres.size(); ++index) {
    const std::span<const Point> fibre = fibres.fibre(index);
    const Vec3 middle = to_vec3(fibre[fibre.size() / 2]);
    // Interpolation spreads a bundle by up to a voxel.
    const ArcBundle* const bundle = bundle_at(middle, -kVoxelMm);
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

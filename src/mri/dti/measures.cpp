#include "mri/dti/measures.hpp"

#include <algorithm>
#include <vector>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

std::size_t map_volumes(Map map) {
  if (map == Map::tensor) return 6;
  return map == Map::v1 || map == Map::v2 || map == Map::v3 || map == Map::rgb ? 3 : 1;
}

MapPlanes::MapPlanes(const Grid& grid, std::span<const Map> maps) : voxels_(grid.voxel_count()) {
  for (const Map map : maps) {
    const FloatImage zeros(grid, map_volumes(map));
    first_.at(static_cast<std::size_t>(map)) = zeros.values.data();
    images_[map] = zeros.image;
  }
}

void measure_reference(const Tensor& tensor, std::size_t voxel, const MapPlanes& planes) {
  if (tensor == Tensor{}) return;
  const auto put_all = [&](Map map, std::span<const double> values) {
    if (planes.plane(map) == nullptr) return;
    for (std::size_t i = 0; i < values.size(); ++i)
      planes.plane(map, i)[voxel] = static_cast<float>(values[i]);
  };
  const auto put = [&](Map map, double value) { put_all(map, {&value, 1}); };

  const EigenSystem system = eigen_system(tensor);
  put_all(Map::tensor, tensor);
  put_all(Map::v1, system.vectors[0]);
  put_all(Map::v2, system.vectors[1]);
  put_all(Map::v3, system.vectors[2]);

  const double l1 = std::max(system.values[0], 0.0);
  const double l2 = std::max(system.values[1], 0.0);
  const double l3 = std::max(system.values[2], 0.0);
  const double trace = l1 + l2 + l3;
  if (trace == 0) return;
  const double md = trace / 3;
  const Vec3 deviation{l1 - md, l2 - md, l3 - md};
  const double spread = norm(deviation);
  const double fa = std::min(fractional_anisotropy({l1, l2, l3}), 1.0);
  const Vec3& v1 = system.vectors[0];

  put(Map::fa, fa);
  put(Map::md, md);
  put(Map::ad, l1);
  put(Map::rd, (l2 + l3) / 2);
  put(Map::ra, spread / (std::sqrt(3.0) * md));
  put(Map::vr, l1 * l2 * l3 / (md * md * md));
  put_all(Map::rgb, fa * Vec3{std::abs(v1[0]), std::abs(v1[1]), std::abs(v1[2])});
  put(Map::trace, trace);
  put(Map::l1, l1);
  put(Map::l2, l2);
  put(Map::l3, l3);
  put(Map::cl, (l1 - l2) / trace);
  put(Map::cp, 2 * (l2 - l3) / trace);
  put(Map::cs, 3 * l3 / trace);
  if (spread > kMinSpreadForMode * md) {
    put(Map::mode,
        3 * std::sqrt(6.0) * deviation[0] * deviation[1] * deviation[2] / (spread * spread * spread));
  }
}

std::map<Map, Image> tensor_maps(const Image& tensors, std::span<const Map> maps,
                                 const Execution& execution) {
  validate_image(tensors, 6, "a tensor image");
  constexpr std::size_t kRun = 2048;
  const MapPlanes planes(tensors.grid, maps);
  const std::size_t voxels = tensors.grid.voxel_count();
  parallel_for(thread_count(execution), divided_upwards(voxels, kRun), [&](std::size_t run, unsigned) {
    throw_if_cancelled(execution);
    const std::size_t first = run * kRun;
    const std::size_t count = std::min(kRun, voxels - first);
    std::vector<float> components(6 * kRun);
    for (std::size_t i = 0; i < 6; ++i)
      read_samples(tensors, i * voxels + first, std::span(components).subspan(i * kRun, count));
    for (std::size_t at = 0; at < components.size(); ++at) {
      if (std::isfinite(components[at])) continue;
      for (std::size_t i = 0; i < 6; ++i) components[i * kRun + at % kRun] = 0;
    }
    measure_simd(components.data(), kRun, first, count, planes);
  });
  return planes.images();
}

}  // namespace tracta::mri

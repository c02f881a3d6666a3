#include "mri/tracts/density.hpp"

#include <algorithm>
#include <limits>

#include "base/core/memory.hpp"
#include "base/device/cpu_backend.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume/voxel_lookup.hpp"
#include "mri/volume/voxel_walk.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

struct Tally {
  std::uint32_t fibres;
  /// The number, from 1, of the last fibre that was counted here.
  std::uint32_t last_fibre;
};

/// How far ahead a tally is fetched into the cache. A fibre wanders where no hardware can foresee.
constexpr std::size_t kTallyLookAhead = 32;

/// The voxels that each fibre of a batch visits, some of them repeated, and then kTallyLookAhead spare ones.
struct Visits {
  std::vector<std::int32_t> voxels;
  std::vector<std::size_t> ends;
  std::uint64_t points_outside = 0;
  /// Of each point, and of the step after it. They are here so that their memory is used again.
  std::vector<std::int32_t> at_point, first_between, second_between;
};

class VisitFinder {
 public:
  /// Without `upsample`, every voxel along a step is visited.
  VisitFinder(const Grid& grid, std::optional<unsigned> upsample, CpuBackend backend)
      : grid_(grid), world_to_voxel_(inverse(grid.voxel_to_world)), upsample_(upsample), backend_(backend) {}

  void operator()(const FibreBatch& batch, Visits& visits) const {
    const bool walks = !upsample_ && backend_ == CpuBackend::simd;
    for (auto* numbers : {&visits.at_point, &visits.first_between, &visits.second_between})
      numbers->resize(batch.points.size());
    const std::int32_t* const voxels = visits.at_point.data();
    look_up(batch.points, visits.at_point.data());
    if (walks)
      voxels_between(grid_, world_to_voxel_, batch.points, visits.first_between.data(),
                     visits.second_between.data());
    std::uint32_t outside = 0;
#pragma omp simd reduction(+ : outside)
    for (std::size_t i = 0; i < batch.points.size(); ++i) outside += voxels[i] == kNoVoxel ? 1 : 0;
    visits.points_outside = outside;

    visits.voxels.clear();
    visits.ends.clear();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      visits.voxels.insert(visits.voxels.end(), voxels + batch.offsets[i], voxels + batch.offsets[i + 1]);
      if (walks) {
        walk_steps(batch, i, visits);
      } else if (upsample_) {
        visit_added_points(batch.fibre(i), visits.voxels);
      } else {
        cut_steps_at_faces(batch.fibre(i), visits.voxels);
      }
      visits.ends.push_back(visits.voxels.size());
    }
    visits.voxels.resize(visits.voxels.size() + kTallyLookAhead);
  }

 private:
  std::int32_t voxel_at(const Vec3& place) const {
    const auto index = nearest_voxel(grid_, place);
    return index ? static_cast<std::int32_t>(*index) : kNoVoxel;
  }

  void look_up(std::span<const Point> points, std::int32_t* voxels) const {
    if (backend_ == CpuBackend::simd) return nearest_voxels(grid_, world_to_voxel_, points, voxels);
    for (const Point& point : points) *voxels++ = voxel_at(world_to_voxel_ * to_vec3(point));
  }

  void walk_steps(const FibreBatch& batch, std::size_t fibre, Visits& visits) const {
    std::vector<std::int32_t>& voxels = visits.voxels;
    const std::size_t first_step = batch.offsets[fibre];
    const std::size_t end = batch.offsets[fibre + 1];
    const std::size_t before = voxels.size();
    voxels.resize(before + 2 * (end - first_step));
    std::int32_t* next = voxels.data() + before;
    bool needs_walk = false;
    for (std::size_t step = first_step; step + 1 < end; ++step) {
      // Without branches, which could not be foreseen.
      for (const std::int32_t voxel : {visits.first_between[step], visits.second_between[step]}) {
        *next = voxel;
        next += voxel >= 0 ? 1 : 0;
      }
      needs_walk |= visits.first_between[step] == kNeedsWalk;
    }
    voxels.resize(static_cast<std::size_t>(next - voxels.data()));
    for (std::size_t step = first_step; needs_walk && step + 1 < end; ++step) {
      if (visits.first_between[step] != kNeedsWalk) continue;
      walk_voxels(grid_, world_to_voxel_ * to_vec3(batch.points[step]),
                  world_to_voxel_ * to_vec3(batch.points[step + 1]),
                  [&](std::int32_t voxel) { voxels.push_back(voxel); });
    }
  }

  /// The reference: each piece between two faces lies in the voxel of its middle.
  void cut_steps_at_faces(std::span<const Point> fibre, std::vector<std::int32_t>& voxels) const {
    for (std::size_t i = 1; i < fibre.size(); ++i) {
      const Vec3 from = world_to_voxel_ * to_vec3(fibre[i - 1]);
      const Vec3 step = world_to_voxel_ * to_vec3(fibre[i]) - from;
      cut_at_faces(grid_, from, step, [&](std::optional<std::size_t> voxel, double) {
        if (voxel) voxels.push_back(static_cast<std::int32_t>(*voxel));
      });
    }
  }

  void visit_added_points(std::span<const Point> fibre, std::vector<std::int32_t>& voxels) const {
    std::vector<Point> between(*upsample_ - 1);
    std::vector<std::int32_t> found(between.size());
    for (std::size_t i = 1; i < fibre.size() && !between.empty(); ++i) {
      const Vec3 from = to_vec3(fibre[i - 1]);
      const Vec3 part = 1.0 / *upsample_ * (to_vec3(fibre[i]) - from);
      for (unsigned k = 1; k < *upsample_; ++k) between[k - 1] = to_point(from + k * part);
      look_up(between, found.data());
      std::ranges::unique_copy(found, std::back_inserter(voxels));
    }
  }

  Grid grid_;
  Affine world_to_voxel_;
  std::optional<unsigned> upsample_;
  CpuBackend backend_;
};

Density count_visits(const FibreSource& source, const Grid& grid, std::optional<unsigned> upsample,
                     const Execution& execution) {
  // The first tally is that of kNoVoxel, which saves a test.
  const std::shared_ptr<Tally[]> memory = allocate_zeroed<Tally>(grid.voxel_count() + 1);
  Tally* const tallies = memory.get() - kNoVoxel;
  // Made for the first batch that has weights, in the same way.
  std::shared_ptr<double[]> weight_memory;
  Density density;
  const auto count = [&](const FibreBatch& batch, const Visits& visits) {
    if (density.fibres + batch.size() > std::numeric_limits<std::uint32_t>::max()) {
      throw Error("a density map counts at most 4,294,967,295 fibres. Split the file.");
    }
    const std::int32_t* const voxels = visits.voxels.data();
    if (!batch.weights.empty() && !weight_memory)
      weight_memory = allocate_zeroed<double>(grid.voxel_count() + 1);
    double* const sums = weight_memory ? weight_memory.get() - kNoVoxel : nullptr;
    for (std::size_t i = 0, next = 0; i < batch.size(); ++i) {
      const auto fibre = static_cast<std::uint32_t>(++density.fibres);
      const double weight = batch.weight(i);
      for (const std::size_t end = visits.ends[i]; next < end; ++next) {
        __builtin_prefetch(&tallies[voxels[next + kTallyLookAhead]]);
        Tally& tally = tallies[voxels[next]];
        const auto is_new = static_cast<std::uint32_t>(tally.last_fibre != fibre);
        tally = {tally.fibres + is_new, fibre};
        if (sums == nullptr) continue;
        __builtin_prefetch(&sums[voxels[next + kTallyLookAhead]]);
        sums[voxels[next]] += is_new * weight;
      }
    }
    density.points += batch.points.size();
    density.points_outside += visits.points_outside;
  };
  reduce_batches<Visits>(source, execution, VisitFinder(grid, upsample, choose_cpu_backend(execution)),
                         count);

  const FloatImage counts(grid, 1);
  for (std::size_t i = 0; i < counts.values.size(); ++i)
    counts.values[i] = static_cast<float>(weight_memory ? weight_memory.get()[i + 1] : tallies[i].fibres);
  density.image = counts.image;
  return density;
}

}  // namespace

Density map_density(const FibreSource& source, const Grid& grid, const Execution& execution) {
  return count_visits(source, grid, std::nullopt, execution);
}

Density map_density_at_points(const FibreSource& source, const Grid& grid, unsigned upsample,
                              const Execution& execution) {
  return count_visits(source, grid, upsample, execution);
}

}  // namespace tracta::mri

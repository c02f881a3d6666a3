#include "mri/tracts/density.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/core/memory.hpp"
#include "base/math/algebra.hpp"
#include "mri/tracts/measures.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume/voxel_lookup.hpp"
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

/// The voxels that each fibre of a batch visits, in order, and then kTallyLookAhead spare ones.
struct Visits {
  std::vector<std::int32_t> voxels;
  std::vector<std::size_t> ends;
  std::uint64_t points_outside = 0;
};

class VisitFinder {
 public:
  VisitFinder(const Grid& grid, unsigned upsample, CpuBackend backend)
      : grid_(grid), world_to_voxel_(inverse(grid.voxel_to_world)), upsample_(upsample), backend_(backend) {}

  void operator()(const FibreBatch& batch, Visits& visits) const {
    visits.voxels.resize(batch.points.size());
    look_up(batch.points, visits.voxels.data());
    visits.ends.assign(batch.offsets.begin() + 1, batch.offsets.end());
    const std::int32_t* const voxels = visits.voxels.data();
    std::uint32_t outside = 0;
#pragma omp simd reduction(+ : outside)
    for (std::size_t i = 0; i < batch.points.size(); ++i) outside += voxels[i] == kNoVoxel ? 1 : 0;
    visits.points_outside = outside;
    if (upsample_ > 1) visit_between_points(batch, visits);
    visits.voxels.resize(visits.voxels.size() + kTallyLookAhead);
  }

 private:
  void look_up(std::span<const Point> points, std::int32_t* voxels) const {
    if (backend_ == CpuBackend::simd) return nearest_voxels(grid_, world_to_voxel_, points, voxels);
    for (const Point& point : points) {
      const auto index = nearest_voxel(grid_, world_to_voxel_ * to_vec3(point));
      *voxels++ = index ? static_cast<std::int32_t>(*index) : kNoVoxel;
    }
  }

  void visit_between_points(const FibreBatch& batch, Visits& visits) const {
    std::vector<std::int32_t> all;
    std::vector<Point> between(upsample_ - 1);
    std::vector<std::int32_t> voxels(between.size());
    for (std::size_t fibre = 0; fibre < batch.size(); ++fibre) {
      for (std::size_t i = batch.offsets[fibre]; i < batch.offsets[fibre + 1]; ++i) {
        all.push_back(visits.voxels[i]);
        if (i == batch.offsets[fibre]) continue;
        const Vec3 from = to_vec3(batch.points[i - 1]);
        const Vec3 part = 1.0 / upsample_ * (to_vec3(batch.points[i]) - from);
        for (unsigned k = 1; k < upsample_; ++k) between[k - 1] = to_point(from + k * part);
        look_up(between, voxels.data());
        std::ranges::unique_copy(voxels, std::back_inserter(all));
      }
      visits.ends[fibre] = all.size();
    }
    visits.voxels = std::move(all);
  }

  Grid grid_;
  Affine world_to_voxel_;
  unsigned upsample_;
  CpuBackend backend_;
};

void warn_of_long_steps(const FibreBatch& batch, const Grid& grid, unsigned upsample,
                        const Execution& execution) {
  double length = 0;
  std::size_t steps = 0;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    length += fibre_length(batch.fibre(i), CpuBackend::reference);
    steps += std::max<std::size_t>(batch.fibre(i).size(), 1) - 1;
  }
  if (steps == 0) return;
  const double voxels_per_step = length / static_cast<double>(steps) / std::ranges::min(voxel_size(grid));
  if (voxels_per_step / upsample <= 1.01) return;
  warn(execution,
       fmt::format("the fibres' points lie about {:.1f} voxels apart, and the voxels between them are not "
                   "counted. Add --upsample {:.0f} to count them.",
                   voxels_per_step, std::ceil(2 * voxels_per_step)));
}

}  // namespace

Density map_density(const FibreSource& source, const Grid& grid, unsigned upsample,
                    const Execution& execution) {
  // The first tally is that of kNoVoxel, which saves a test.
  const std::shared_ptr<Tally[]> memory = allocate_zeroed<Tally>(grid.voxel_count() + 1);
  Tally* const tallies = memory.get() - kNoVoxel;
  Density density;
  const auto count = [&](const FibreBatch& batch, const Visits& visits) {
    if (density.fibres == 0) warn_of_long_steps(batch, grid, upsample, execution);
    if (density.fibres + batch.size() > std::numeric_limits<std::uint32_t>::max()) {
      throw Error("a density map counts at most 4,294,967,295 fibres. Split the file.");
    }
    const std::int32_t* const voxels = visits.voxels.data();
    std::size_t next = 0;
    for (const std::size_t end : visits.ends) {
      const auto fibre = static_cast<std::uint32_t>(++density.fibres);
      for (; next < end; ++next) {
        __builtin_prefetch(&tallies[voxels[next + kTallyLookAhead]]);
        Tally& tally = tallies[voxels[next]];
        tally = {tally.fibres + static_cast<std::uint32_t>(tally.last_fibre != fibre), fibre};
      }
    }
    density.points += batch.points.size();
    density.points_outside += visits.points_outside;
  };
  reduce_batches<Visits>(source, execution, VisitFinder(grid, upsample, choose_cpu_backend(execution)),
                         count);

  const FloatImage counts(grid, 1);
  for (std::size_t i = 0; i < counts.values.size(); ++i)
    counts.values[i] = static_cast<float>(tallies[i].fibres);
  density.image = counts.image;
  return density;
}

}  // namespace tracta::mri

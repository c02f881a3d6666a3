#include "tracts/density.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/algebra.hpp"
#include "core/memory.hpp"
#include "core/samples.hpp"
#include "core/voxel_lookup.hpp"
#include "tracta/error.hpp"
#include "tracts/measures.hpp"

namespace tracta {
namespace {

struct Tally {
  std::uint32_t fibres;
  /// The number, from 1, of the last fibre that was counted here.
  std::uint32_t last_fibre;
};

/// The voxels that each fibre of a batch enters, in order.
struct Visits {
  /// Longer than `ends` says, so that it is seldom resized.
  std::vector<std::int32_t> voxels;
  std::vector<std::size_t> ends;
  std::vector<Point> finer;
  std::uint64_t points = 0;
  std::uint64_t points_outside = 0;
};

class VisitFinder {
 public:
  VisitFinder(const Grid& grid, unsigned upsample, HostForm form)
      : grid_(grid), world_to_voxel_(inverse(grid.voxel_to_world)), upsample_(upsample), form_(form) {}

  void operator()(const FibreBatch& batch, Visits& visits) const {
    visits.ends.clear();
    visits.points = visits.points_outside = 0;
    std::size_t end = 0;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::span<const Point> fibre = batch.fibre(i);
      if (upsample_ == 1 || fibre.empty()) {
        end = add(fibre, end, visits);
      } else {
        end = add(fibre.first(1), end, visits);
        for (std::size_t step = 1; step < fibre.size(); ++step)
          end = add(cut(fibre[step - 1], fibre[step], visits.finer), end, visits);
      }
      visits.ends.push_back(end);
    }
  }

 private:
  std::span<const Point> cut(const Point& from, const Point& to, std::vector<Point>& parts) const {
    parts.clear();
    for (unsigned part = 1; part < upsample_; ++part) {
      parts.push_back(
          to_point(to_vec3(from) + static_cast<double>(part) / upsample_ * (to_vec3(to) - to_vec3(from))));
    }
    parts.push_back(to);
    return parts;
  }

  /// Returns the new end of the voxels.
  std::size_t add(std::span<const Point> points, std::size_t end, Visits& visits) const {
    if (visits.voxels.size() < end + points.size()) visits.voxels.resize(2 * (end + points.size()));
    std::int32_t* const voxels = visits.voxels.data() + end;
    if (form_ == HostForm::simd) {
      nearest_voxels(grid_, world_to_voxel_, points, voxels);
    } else {
      std::ranges::transform(points, voxels, [&](const Point& point) {
        const auto index = nearest_voxel(grid_, world_to_voxel_ * to_vec3(point));
        return index ? static_cast<std::int32_t>(*index) : kNoVoxel;
      });
    }
    // Drops repeats without a branch, which would be guessed wrongly at every other point.
    std::size_t kept = 0;
    std::size_t outside = 0;
    std::int32_t previous = kNoVoxel;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const std::int32_t voxel = voxels[i];
      voxels[kept] = voxel;
      kept += static_cast<std::size_t>(voxel != previous);
      outside += static_cast<std::size_t>(voxel == kNoVoxel);
      previous = voxel;
    }
    visits.points += points.size();
    visits.points_outside += outside;
    return end + kept;
  }

  Grid grid_;
  Affine world_to_voxel_;
  unsigned upsample_;
  HostForm form_;
};

void warn_of_long_steps(const FibreBatch& batch, const Grid& grid, unsigned upsample,
                        const Execution& execution) {
  double length = 0;
  std::size_t steps = 0;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    length += fibre_length(batch.fibre(i), HostForm::reference);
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
    std::size_t next = 0;
    for (const std::size_t end : visits.ends) {
      const auto fibre = static_cast<std::uint32_t>(++density.fibres);
      for (; next < end; ++next) {
        Tally& tally = tallies[visits.voxels[next]];
        tally = {tally.fibres + static_cast<std::uint32_t>(tally.last_fibre != fibre), fibre};
      }
    }
    density.points += visits.points;
    density.points_outside += visits.points_outside;
  };
  reduce_batches<Visits>(source, execution, VisitFinder(grid, upsample, choose_host_form(execution)), count);

  const FloatImage counts(grid, 1);
  for (std::size_t i = 0; i < counts.values.size(); ++i)
    counts.values[i] = static_cast<float>(tallies[i].fibres);
  density.image = counts.image;
  return density;
}

}  // namespace tracta

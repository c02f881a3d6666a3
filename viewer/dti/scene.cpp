#include "viewer/dti/scene.hpp"

#include <algorithm>
#include <limits>

#include "base/core/progress.hpp"
#include "base/math/algebra.hpp"
#include "mri/dti/measures.hpp"
#include "mri/tracking/seeding.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::viewer {

Scene::Scene(const Image& tensor, std::shared_ptr<const Mask> mask, const Execution& execution)
    : engine_(Tracker(tensor, std::move(mask), execution)) {
  const std::map<Map, Image> maps =
      mri::tensor_maps(tensor, std::array{Map::fa, Map::md, Map::v1}, execution);
  maps_ = {{"FA", "", maps.at(Map::fa)}, {"MD", "mm²/s", maps.at(Map::md)}};
  directions_ = maps.at(Map::v1);
}

Scene::Scene(const Image& field, const Execution& execution) : engine_(Flow(field, execution)) {
  const Image vectors = mri::as_float32(field);
  const std::span<const float> values = mri::float_samples(vectors);
  const std::size_t voxels = field.grid.voxel_count();
  const mri::FloatImage speeds(field.grid, 1);
  const mri::FloatImage directions(field.grid, 3);
  for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
    const Vec3 vector{values[voxel], values[voxels + voxel], values[2 * voxels + voxel]};
    const double speed = norm(vector);
    if (!(speed > 0 && speed < std::numeric_limits<float>::max())) continue;
    speeds.values[voxel] = static_cast<float>(speed);
    for (std::size_t axis = 0; axis < 3; ++axis)
      directions.volume(axis)[voxel] = static_cast<float>(vector[axis] / speed);
  }
  maps_ = {{"Speed", "", speeds.image}};
  directions_ = directions.image;
}

TrackSummary Scene::track(const TrackRequest& tracking, const FibreSink& sink,
                          const Execution& execution) const {
  const std::scoped_lock lock(job_mutex_);
  throw_if_cancelled(execution);
  if (const auto* tracker = std::get_if<Tracker>(&engine_))
    return tracker->track(tracking.track, sink, execution);
  return std::get<Flow>(engine_).trace(seed_points(tracking), tracking.flow, sink, execution);
}

std::vector<Point> Scene::seed_points(const TrackRequest& tracking) const {
  return mri::first_seeds(tracking.track, grid());
}

}  // namespace tracta::viewer

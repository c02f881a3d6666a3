#include "viewer/dti/scene.hpp"

#include <array>

#include "base/core/progress.hpp"
#include "mri/dti/measures.hpp"
#include "mri/tracking/seeding.hpp"
#include "tracta/error.hpp"
#include "viewer/dti/scene_maps.hpp"

namespace tracta::viewer {

Scene::Scene(const Image& tensor, std::shared_ptr<const Mask> mask, FodMaker make_fods,
             const Execution& execution)
    : kind_(make_fods ? SceneKind::scan : SceneKind::tensor),
      mask_(std::move(mask)),
      tracker_(Tracker(tensor, mask_, execution)) {
  const std::map<Map, Image> maps =
      mri::tensor_maps(tensor, std::array{Map::fa, Map::md, Map::v1}, execution);
  maps_ = {{"FA", "", maps.at(Map::fa)}, {"MD", "mm²/s", maps.at(Map::md)}};
  directions_ = maps.at(Map::v1);
  if (make_fods)
    make_fods_ = [make = std::move(make_fods), execution] { return SceneFods(make(), execution); };
}

Scene::Scene(const mri::FodInput& input, const Execution& execution)
    : kind_(SceneKind::fod), mask_(input.mask) {
  const SceneFods& fods = fods_.emplace(input, execution);
  const LengthsAndDirections largest(fods.peaks());
  maps_ = {{"Largest peak", "", largest.lengths}, {"Total AFD", "", fods.total_density()}};
  directions_ = largest.directions;
}

Scene::Scene(const Image& field, const Execution& execution)
    : kind_(SceneKind::field), flow_(Flow(field, execution)) {
  const LengthsAndDirections vectors(field);
  maps_ = {{"Speed", "", vectors.lengths}};
  directions_ = vectors.directions;
}

Scene::Scene(std::vector<ScalarMap> maps, Image directions)
    : kind_(SceneKind::maps), maps_(std::move(maps)), directions_(std::move(directions)) {}

const SceneFods& Scene::fods() const {
  const std::scoped_lock lock(fods_mutex_);
  if (fods_) return *fods_;
  if (!make_fods_) throw UsageError("this image has no FODs. View a scan or an FOD image.");
  if (!fods_error_.empty()) throw Error(fods_error_);
  try {
    return fods_.emplace(make_fods_());
  } catch (const Error& error) {
    fods_error_ = error.what();
    throw;
  }
}

TrackSummary Scene::track(const TrackRequest& tracking, const FibreSink& sink,
                          const Execution& execution) const {
  const SceneFods* const of_fods = tracking.is_on_fods() ? &fods() : nullptr;
  const std::scoped_lock lock(job_mutex_);
  throw_if_cancelled(execution);
  if (of_fods != nullptr) return of_fods->tracker().track(FodTrackOptions(tracking.track), sink, execution);
  if (flow_) return flow_->trace(seed_points(tracking), tracking.flow, sink, execution);
  if (!tracker_) throw UsageError("an FOD image has no tensors to track on.");
  return tracker_->track(tracking.track, sink, execution);
}

std::vector<Point> Scene::seed_points(const TrackRequest& tracking) const {
  return mri::first_seeds(tracking.track, grid());
}

}  // namespace tracta::viewer

// The image that the viewer shows, with its tracker resident on the device.
#pragma once

#include <mutex>
#include <string>
#include <variant>
#include <vector>

#include "viewer/dti/track_request.hpp"

namespace tracta::viewer {

/// Its maps must fit in a browser's memory.
inline constexpr std::size_t kMaxSceneVoxels = std::size_t{1} << 27;

struct ScalarMap {
  std::string name;
  std::string unit;
  /// One float32 volume.
  Image image;
};

class Scene {
 public:
  /// As `Tracker` takes them.
  Scene(const Image& tensor, std::shared_ptr<const Mask> mask, const Execution& execution);
  /// As `Flow` takes it.
  Scene(const Image& field, const Execution& execution);

  SceneKind kind() const { return engine_.index() == 0 ? SceneKind::tensor : SceneKind::field; }
  const Grid& grid() const { return directions_.grid; }
  /// FA and MD, or speed. Every value is finite.
  const std::vector<ScalarMap>& maps() const { return maps_; }
  /// Three float32 volumes: unit vectors in world axes, or zeros.
  const Image& directions() const { return directions_; }

  /// Null for a vector field, and where fibres may go anywhere.
  const Mask* mask() const { return mask_.get(); }

  /// Any thread may call it. Jobs run one at a time, since each takes all the cores or the device.
  TrackSummary track(const TrackRequest& tracking, const FibreSink& sink, const Execution& execution) const;

  /// Where the lines of a vector field begin. Fewer seeds are the first of these.
  std::vector<Point> seed_points(const TrackRequest& tracking) const;

 private:
  std::shared_ptr<const Mask> mask_;
  std::variant<Tracker, Flow> engine_;
  std::vector<ScalarMap> maps_;
  Image directions_;
  mutable std::mutex job_mutex_;
};

}  // namespace tracta::viewer

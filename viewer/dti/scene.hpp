// The image that the viewer shows, with its tracker resident on the device.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "viewer/dti/scene_fods.hpp"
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

/// Deconvolves the scan that the tensors were fitted to, or reads its FODs.
using FodMaker = std::function<mri::FodInput()>;

class Scene {
 public:
  /// As `Tracker` takes them. With `make_fods` it is a scan, which is deconvolved when that is first needed.
  Scene(const Image& tensor, std::shared_ptr<const Mask> mask, FodMaker make_fods,
        const Execution& execution);
  Scene(const mri::FodInput& input, const Execution& execution);
  /// As `Flow` takes it.
  Scene(const Image& field, const Execution& execution);
  /// As `maps` and `directions` give them.
  Scene(std::vector<ScalarMap> maps, Image directions);

  SceneKind kind() const { return kind_; }
  const Grid& grid() const { return directions_.grid; }
  /// FA and MD; the largest peak and the l = 0 term of FODs alone; or speed. Every value is finite.
  const std::vector<ScalarMap>& maps() const { return maps_; }
  /// Three float32 volumes: unit vectors in world axes, or zeros.
  const Image& directions() const { return directions_; }

  /// Null for a vector field, and where fibres may go anywhere.
  const Mask* mask() const { return mask_.get(); }

  /// Any thread may call it. A deconvolution outlasts the request that began it, since the next one will want
  /// it too. Throws where there are no FODs to be had.
  const SceneFods& fods() const;

  /// Any thread may call it. Jobs run one at a time, since each takes all the cores or the device.
  TrackSummary track(const TrackRequest& tracking, const FibreSink& sink, const Execution& execution) const;

  /// Where the lines of a vector field begin. Fewer seeds are the first of these.
  std::vector<Point> seed_points(const TrackRequest& tracking) const;

 private:
  SceneKind kind_;
  std::shared_ptr<const Mask> mask_;
  std::optional<Tracker> tracker_;
  std::optional<Flow> flow_;
  std::vector<ScalarMap> maps_;
  Image directions_;
  mutable std::mutex job_mutex_;

  std::function<SceneFods()> make_fods_;
  mutable std::mutex fods_mutex_;
  mutable std::optional<SceneFods> fods_;
  /// Why `make_fods_` failed, as it would again.
  mutable std::string fods_error_;
};

}  // namespace tracta::viewer

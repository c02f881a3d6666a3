#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tracta/execution.hpp"
#include "tracta/fibres.hpp"
#include "tracta/image.hpp"
#include "tracta/region.hpp"
#include "tracta/shard.hpp"

namespace [[gnu::visibility("default")]] tracta {

enum class Integrator { euler, rk2, rk4 };

/// Where a fibre takes its direction from.
enum class Algorithm {
  probabilistic,  ///< Arcs drawn by the FODs along them: iFOD2 (Tournier, Calamante and Connelly, 2010).
  deterministic,  ///< The FOD's nearest peak, as MRtrix3's SD_STREAM.
  tensor,         ///< The tensor's principal direction.
};

/// Stands for a length that suits the size of the brain.
inline constexpr double kScaledToBrain = -1;

struct TrackOptions {
  /// Seeds fall uniformly in this region. Without it and without `seed_points`, in the tracker's mask.
  std::optional<Region> seed_region;
  /// Each is tried once, in order.
  std::vector<Point> seed_points;
  /// Seeds to try. 0 means every seed point, or 1,000 for each of `select`, or else 200,000.
  std::uint64_t seeds = 0;
  /// Stop once this many fibres are kept. 0 means no such limit.
  std::uint64_t select = 0;
  std::uint64_t rng_seed = 0;
  /// A fibre is kept if it touches all of `include` and none of `exclude`.
  std::vector<Region> include;
  std::vector<Region> exclude;
  Integrator integrator = Integrator::rk4;
  /// 0 means half the smallest voxel side, or less where a fibre could then step over a region.
  double step_mm = 0;
  /// Between successive steps.
  double max_angle_deg = 45;
  double fa_stop = 0.15;
  /// A shorter fibre is dropped. For a human brain the default is 10.
  double min_length_mm = kScaledToBrain;
  /// A fibre grows both ways at once, and stops at this length. For a human brain the default is 300.
  double max_length_mm = kScaledToBrain;
  /// Tries only this part of the seeds. It cannot go with `select`.
  Shard shard;
  /// A Tracker takes `tensor`, and a FodTracker the others.
  Algorithm algorithm = Algorithm::tensor;
  /// Fibres on FODs stop at a lower amplitude.
  double cutoff = 0.1;
  /// Of the amplitudes in the weight of a probabilistic step, from 0.25 to 1.
  double power = 0.25;
};

/// The same with the defaults for FODs, where `integrator` and `fa_stop` have no part. A step of 0 is half a
/// voxel and an angle of 0 is 45°; for `deterministic` they are a tenth of a voxel and 60°.
struct FodTrackOptions : TrackOptions {
  FodTrackOptions() : TrackOptions{.max_angle_deg = 0, .algorithm = Algorithm::probabilistic} {}
  explicit FodTrackOptions(const TrackOptions& options) : TrackOptions(options) {}
};

struct TrackSummary {
  std::uint64_t seeds = 0;
  std::uint64_t fibres = 0;
  std::uint64_t points = 0;
  /// The step that was taken: millimetres for a tracker, time for a flow.
  double step = 0;
  /// The device that did the work.
  std::string device;
};

/// Follows the principal direction of a tensor field, which stays on its device between calls.
class Tracker {
 public:
  /// `tensor` has six volumes, xx yy zz xy xz yz, in world axes. Fibres stay inside `mask`, which may be
  /// on any grid; null means the whole of the tensor's grid. `execution` picks the device.
  Tracker(const Image& tensor, std::shared_ptr<const Mask> mask, const Execution& execution = {});

  /// Feeds `sink` with the fibres in the order of their seeds. `execution.device` is not used.
  TrackSummary track(const TrackOptions& options, const FibreSink& sink,
                     const Execution& execution = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Follows fibre orientation distributions by either algorithm. It keeps its own copy of them, and runs on
/// the CPU.
class FodTracker {
 public:
  /// `fods` has MRtrix3's spherical harmonics in world axes, of an even degree from 2 to 16. A voxel is empty
  /// if its first term is 0 or any is not finite. The other arguments are as for a Tracker.
  FodTracker(const Image& fods, std::shared_ptr<const Mask> mask, const Execution& execution = {});

  /// Feeds `sink` with the fibres in the order of their seeds. `execution.device` is not used.
  TrackSummary track(const FodTrackOptions& options, const FibreSink& sink,
                     const Execution& execution = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

struct FlowOptions {
  Integrator integrator = Integrator::rk4;
  /// A time step: a point moves by about `step` times the field's vector.
  double step = 1;
  std::uint32_t steps = 100;
  /// Puts as many backward steps before the seed.
  bool both_ways = false;
};

/// Solves dx/dt = v(x) in a vector field, which stays on its device between calls.
class Flow {
 public:
  /// `field` has three volumes, in world axes. `execution` picks the device.
  explicit Flow(const Image& field, const Execution& execution = {});

  /// Feeds `sink` with one line a seed, in order. A line ends early where it leaves the grid or meets a
  /// zero vector, so it may hold its seed alone. `execution.device` is not used.
  TrackSummary trace(std::span<const Point> seeds, const FlowOptions& options, const FibreSink& sink,
                     const Execution& execution = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace tracta

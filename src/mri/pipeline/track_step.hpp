// From tensors or FODs to fibres, with the seeds and regions as users name them.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "mri/pipeline/fod_input.hpp"
#include "mri/pipeline/tensor_input.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

struct TrackSettings {
  /// Without its regions.
  TrackOptions options;
  std::optional<RegionSource> seed_region;
  std::optional<Path> seed_file;
  std::vector<RegionSource> include;
  std::vector<RegionSource> exclude;
};

struct TrackPlan {
  TrackOptions options;
  /// What messages call the seed region or the seed points. Empty where there is neither.
  std::string seeds_name;
};

/// Loads the seeds and the regions. Call it before the long work, so that a mistake is refused at once.
TrackPlan plan_tracking(const TrackSettings& settings, Job& job);

std::vector<Point> load_points(const Path& path, Job& job);

struct TrackStep {
  TrackSummary tracking;
  /// What a file of these fibres records.
  FibreHeader header;
  Summary summary;
};

/// A tracker with what it was made from, for any number of plans.
class FibreTracker {
 public:
  FibreTracker(const TensorInput& input, const Job& job);
  /// Its plans may have either algorithm for FODs.
  FibreTracker(const FodInput& input, const Job& job);

  /// Gives the fibres to `file` and to `sink`, either of which may be null. Refuses seeds that all miss the
  /// mask.
  TrackStep track(const TrackPlan& plan, OutputFile* file, const FibreSink& sink, const Job& job) const;

 private:
  TrackSummary follow(const TrackOptions& options, const FibreSink& sink, const Execution& execution) const;

  Grid grid_;
  std::shared_ptr<const Mask> mask_;
  std::uint32_t checksum_;
  std::variant<Tracker, FodTracker> tracker_;
};

}  // namespace tracta::mri

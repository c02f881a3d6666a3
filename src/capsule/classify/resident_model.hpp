#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/device/scheduler.hpp"
#include "capsule/classify/worker.hpp"

namespace tracta::capsule {

/// A model that stays on the devices that score with it. Named devices get it at once. `auto` chooses anew
/// for each job, by its size, and a GPU gets the model the first time that it is chosen.
class ResidentModel {
 public:
  ResidentModel(CapsuleModel model, const Execution& execution);

  const CapsuleModel& model() const { return model_; }
  /// The reference backend has none.
  const ScoringPlan& plan() const { return *plan_; }
  double frame_seconds() const { return plan_ ? plan_->frame_seconds() : 0; }

  /// `execution` with the device that the model was made for.
  Execution placed(Execution execution) const;
  /// Any thread may call it.
  std::shared_ptr<const DeviceModel> on(Device& device) const;

 private:
  CapsuleModel model_;
  std::string device_;
  std::optional<ScoringPlan> plan_;
  mutable std::mutex mutex_;
  mutable std::map<const Device*, std::shared_ptr<const DeviceModel>> residents_;
};

/// The workers among which one job's batches are shared. Each is a thread, so with devices too many cores
/// decode, and each batch goes to the device of the thread that took it.
class CapsuleScheduler {
 public:
  /// `model` may be null. `device_batch` is the most frames in a batch on a GPU.
  CapsuleScheduler(const Placement& placement, const ResidentModel* model, std::uint64_t frames,
                   std::size_t device_batch, const Execution& execution);

  unsigned workers() const { return static_cast<unsigned>(workers_.size()); }
  std::size_t batch_frames() const { return batch_frames_; }
  /// Only that worker's thread may call it.
  CapsuleWorker& worker_for(unsigned worker);
  /// Those that took a chunk, with commas between.
  std::string names() const;

 private:
  CpuBackend backend_;
  const ResidentModel* model_;
  std::optional<ChunkScheduler> devices_;
  std::size_t batch_frames_ = 0;
  std::vector<std::unique_ptr<CapsuleWorker>> workers_;
};

}  // namespace tracta::capsule

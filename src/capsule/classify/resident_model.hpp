#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/device/scheduler.hpp"
#include "capsule/classify/worker.hpp"

namespace tracta {

/// A model that stays on the devices that score with it. Named devices get it at once. `auto` chooses anew
/// for each job, by its size, and a GPU gets the model the first time that it is chosen.
class PlacedModel {
 public:
  PlacedModel(CapsuleModel model, const Execution& execution);

  const CapsuleModel& model() const { return model_; }
  /// The reference form has none.
  const ScoringPlan& plan() const { return *plan_; }
  double frame_seconds() const { return plan_ ? plan_->frame_seconds() : 0; }

  /// `execution` with the device that the model was made for.
  Execution placed(Execution execution) const;
  /// Any thread may call it.
  std::shared_ptr<const ResidentModel> on(Device& device) const;

 private:
  CapsuleModel model_;
  std::string device_;
  std::optional<ScoringPlan> plan_;
  mutable std::mutex mutex_;
  mutable std::map<const Device*, std::shared_ptr<const ResidentModel>> residents_;
};

/// The lanes among which one job's batches are shared. Each is a thread, so with devices too many cores
/// decode, and each batch goes to the device of the thread that took it.
class CapsuleCrew {
 public:
  /// `model` may be null. `device_batch` is the most frames in a batch on a GPU.
  CapsuleCrew(const Placement& placement, const PlacedModel* model, std::uint64_t frames,
              std::size_t device_batch, const Execution& execution);

  unsigned lanes() const { return static_cast<unsigned>(lanes_.size()); }
  std::size_t batch_frames() const { return batch_frames_; }
  /// Only that lane's thread may call it.
  CapsuleLane& employ(unsigned lane);
  /// Those that were employed, with commas between.
  std::string names() const;

 private:
  HostForm form_;
  const PlacedModel* model_;
  std::optional<Crew> devices_;
  std::size_t batch_frames_ = 0;
  std::vector<std::unique_ptr<CapsuleLane>> lanes_;
};

}  // namespace tracta

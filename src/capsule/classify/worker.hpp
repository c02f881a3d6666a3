#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/device/device.hpp"
#include "capsule/classify/descriptor.hpp"
#include "capsule/classify/scoring.hpp"

namespace tracta::capsule {

/// One thread's way to describe and score batches of frames, on the host or on one device.
class CapsuleWorker {
 public:
  virtual ~CapsuleWorker() = default;

  /// The frame's memory is free again on return.
  virtual void add(const CapsuleFrame& frame) = 0;
  /// Of the frames that were added since the last call, in order.
  virtual std::vector<FrameDescription> take_descriptions() = 0;

  /// Only for a worker that was made with a model.
  virtual void score(std::span<const Descriptor> descriptors, std::span<ZoneScores> scores) = 0;
};

/// A model in the memory of one device.
struct DeviceModel;

/// `plan` must outlive it.
std::shared_ptr<const DeviceModel> upload_model(Device& device, const ScoringPlan& plan);

/// The most that a device's worker allocates for each frame of a batch, beside two stages for pixels.
inline constexpr std::size_t kWorkerBytesPerFrame = 5'000;

/// For batches of up to `batch_frames`. `model` may be null.
std::unique_ptr<CapsuleWorker> make_device_worker(Device& device, std::shared_ptr<const DeviceModel> model,
                                                  std::size_t batch_frames);

}  // namespace tracta::capsule

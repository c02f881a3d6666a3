#include "capsule/classify/resident_model.hpp"

#include <algorithm>
#include <utility>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "capsule/model/svm.hpp"

namespace tracta::capsule {
namespace {

constexpr std::size_t kHostBatchFrames = 64;
/// On one device. Each pins 8 MiB of the host's memory.
constexpr unsigned kMaxDeviceWorkers = 16;

class HostWorker final : public CapsuleWorker {
 public:
  HostWorker(CpuBackend backend, const ResidentModel* model) : backend_(backend), model_(model) {}

  void add(const CapsuleFrame& frame) override {
    descriptions_.push_back(describe_counts(
        backend_ == CpuBackend::simd ? count_colours_simd(frame, counter_) : count_colours_reference(frame),
        pixel_count(frame)));
  }

  std::vector<FrameDescription> take_descriptions() override { return std::exchange(descriptions_, {}); }

  void score(std::span<const Descriptor> descriptors, std::span<ZoneScores> scores) override {
    if (backend_ == CpuBackend::simd) return score_simd(model_->plan(), descriptors, scores);
    for (std::size_t frame = 0; frame < descriptors.size(); ++frame)
      scores[frame] = score_reference(model_->model(), descriptors[frame]);
  }

 private:
  CpuBackend backend_;
  const ResidentModel* model_;
  BinCounter counter_;
  std::vector<FrameDescription> descriptions_;
};

/// Runs `work` on every batch of frames that are all in memory.
void share_batches(
    CapsuleScheduler scheduler, std::size_t frames, std::string_view stage, const Execution& execution,
    const std::function<void(CapsuleWorker& worker, std::size_t first, std::size_t count)>& work) {
  Progress progress(execution, stage, frames);
  const std::size_t size = scheduler.batch_frames();
  parallel_for(scheduler.workers(), divided_upwards(frames, size), [&](std::size_t batch, unsigned worker) {
    const std::size_t count = std::min(size, frames - batch * size);
    work(scheduler.worker_for(worker), batch * size, count);
    progress.advance(count);
  });
}

}  // namespace

ResidentModel::ResidentModel(CapsuleModel model, const Execution& execution)
    : model_(std::move(model)), device_(execution.device) {
  check_capsule_model(model_);
  const Placement placement = place_job(execution);
  if (placement.host != CpuBackend::reference) plan_.emplace(model_, execution);
  for (const std::shared_ptr<Device>& device : placement.devices) on(*device);
}

Execution ResidentModel::placed(Execution execution) const {
  execution.device = device_;
  return execution;
}

std::shared_ptr<const DeviceModel> ResidentModel::on(Device& device) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const DeviceModel>& resident = residents_[&device];
  if (!resident) resident = upload_model(device, plan());
  return resident;
}

CapsuleScheduler::CapsuleScheduler(const Placement& placement, const ResidentModel* model,
                                   std::uint64_t frames, std::size_t device_batch, const Execution& execution)
    : backend_(placement.host.value_or(CpuBackend::simd)), model_(model) {
  const unsigned threads = thread_count(execution);
  if (placement.devices.empty()) {
    batch_frames_ = std::clamp<std::uint64_t>(divided_upwards(frames, threads), 1, kHostBatchFrames);
    workers_.resize(std::clamp<std::uint64_t>(divided_upwards(frames, batch_frames_), 1, threads));
    return;
  }
  const auto devices = static_cast<unsigned>(placement.devices.size());
  devices_.emplace(
      placement, ChunkPlan{.items = frames,
                           .items_per_chunk = device_batch,
                           .bytes_per_item = kWorkerBytesPerFrame,
                           .workers = std::clamp(divided_upwards(threads, devices), 2U, kMaxDeviceWorkers)});
  batch_frames_ = devices_->chunk_items();
  workers_.resize(devices_->workers());
}

CapsuleWorker& CapsuleScheduler::worker_for(unsigned worker) {
  if (!workers_[worker]) {
    Device* const device = devices_ ? devices_->device_for(worker) : nullptr;
    workers_[worker] =
        device != nullptr
            ? make_device_worker(*device, model_ != nullptr ? model_->on(*device) : nullptr, batch_frames_)
            : std::make_unique<HostWorker>(backend_, model_);
  }
  return *workers_[worker];
}

std::string CapsuleScheduler::names() const {
  return devices_ ? devices_->names() : std::string(device_name(backend_));
}

const ResidentModel& resident_model(const CapsuleClassifier& classifier) { return *classifier.model_; }

}  // namespace tracta::capsule

namespace tracta {

std::vector<Descriptor> describe_frames(std::span<const CapsuleFrame> frames, const Execution& execution) {
  for (const CapsuleFrame& frame : frames) capsule::check_frame(frame);
  std::vector<Descriptor> descriptors(frames.size());
  // Copying a frame to pinned memory costs the host much of what describing it does, so `auto` stays there.
  capsule::share_batches({place_job(execution), nullptr, frames.size(), 256, execution}, frames.size(),
                         "Describing", execution,
                         [&](capsule::CapsuleWorker& worker, std::size_t first, std::size_t count) {
                           for (const CapsuleFrame& frame : frames.subspan(first, count)) worker.add(frame);
                           std::ranges::transform(worker.take_descriptions(), &descriptors[first],
                                                  &capsule::FrameDescription::descriptor);
                         });
  return descriptors;
}

CapsuleClassifier::CapsuleClassifier(CapsuleModel model, const Execution& execution)
    : model_(std::make_shared<const capsule::ResidentModel>(std::move(model), execution)) {}

std::vector<ZoneScores> CapsuleClassifier::score(std::span<const Descriptor> descriptors,
                                                 const Execution& execution) const {
  for (const Descriptor& descriptor : descriptors) {
    std::uint8_t bits = 0;
    for (const std::uint8_t level : descriptor) bits |= level;
    if (bits > 15) throw UsageError("a descriptor's levels run from 0 to 15.");
  }
  const std::size_t frames = descriptors.size();
  std::vector<ZoneScores> scores(frames);
  run_placed(model_->placed(execution), model_->frame_seconds() * static_cast<double>(frames),
             [&](const Placement& placement) {
               capsule::share_batches(
                   {placement, model_.get(), frames, 2048, execution}, frames, "Scoring", execution,
                   [&](capsule::CapsuleWorker& worker, std::size_t first, std::size_t count) {
                     worker.score(descriptors.subspan(first, count), {&scores[first], count});
                   });
             });
  return scores;
}

}  // namespace tracta

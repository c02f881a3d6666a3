#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "base/device/dialect.h"
#include "base/device/queue.hpp"
#include "capsule/classify/worker.hpp"

namespace tracta::kernels {
#include "capsule/classify/capsule.cl"
extern const Program kCapsuleProgram;
}  // namespace tracta::kernels

namespace tracta::capsule {

struct DeviceModel {
  struct Vectors {
    std::size_t zone;
    kernels::VectorSettings settings;
    Buffer<kernels::SupportVector> vectors;
    Buffer<kernels::VectorEntry> entries;
    /// What a sum of 1 stands for.
    double unit;
  };

  const CapsuleModel& model;
  /// Empty where no zone is expanded.
  Buffer<std::uint64_t> table;
  Buffer<std::uint32_t> slot_of_bin;
  /// What a 1 in the table stands for, by zone.
  ZoneSums table_units{};
  /// The zones that the table does not hold.
  std::vector<Vectors> sums;
};

namespace {

/// So that a small batch still gives a large GPU enough threads.
constexpr std::size_t kMaxVectorSlices = 128;
/// 4 MiB, which is 16 frames of 256 by 256.
constexpr std::size_t kStagePixels = std::size_t{1} << 20;

static_assert(sizeof(FrameDescription) == BYTE_BINS + 3 && kModelZones == CAPSULE_ZONES);
static_assert(static_cast<int>(VectorSum::Function::power) == KERNEL_POWER &&
              static_cast<int>(VectorSum::Function::exp) == KERNEL_EXP &&
              static_cast<int>(VectorSum::Function::tanh) == KERNEL_TANH);

kernels::FloatPair as_float_pair(double number) {
  const auto high = static_cast<float>(number);
  return {high, static_cast<float>(number - high)};
}

/// The unit is such that no descriptor's sum can reach 2⁶².
void upload_table(Queue& queue, const CubicTable& cubic, DeviceModel& resident) {
  const std::span<const double> coefficients = cubic.coefficients();
  ZoneSums& units = resident.table_units;
  for (std::size_t i = 0; i < coefficients.size(); ++i) units[i % kModelZones] += std::abs(coefficients[i]);
  for (double& unit : units) unit = std::max(unit * 15 * 15 * 15 * 0x1p-62, 1e-300);

  resident.table = Buffer<std::uint64_t>(queue.device(), coefficients.size());
  const Pinned<std::uint64_t> piece(queue.device(), std::min<std::size_t>(coefficients.size(), 1 << 20));
  for (std::size_t first = 0; first < coefficients.size(); first += piece.size()) {
    const std::size_t count = std::min(piece.size(), coefficients.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      piece.span()[i] =
          static_cast<std::uint64_t>(std::llrint(coefficients[first + i] / units[i % kModelZones]));
    }
    queue.upload(piece, resident.table, count, first);
    queue.finish();
  }
  resident.slot_of_bin = queue.resident<std::uint32_t>(cubic.slot_of_bin());
}

/// The coefficients, and the base of a power, are scaled to at most 1, so that no float overflows.
DeviceModel::Vectors upload_vectors(Queue& queue, const VectorSum& sum, std::size_t zone) {
  const Svm& svm = sum.svm;
  const std::size_t count = svm.coefficients.size();
  double largest_coefficient = 1e-300;
  double largest_base = 1e-300;
  for (std::size_t vector = 0; vector < count; ++vector) {
    double base = std::abs(sum.offsets[vector]);
    for (std::size_t entry = svm.starts[vector]; entry < svm.starts[vector + 1]; ++entry)
      base += 15 * std::abs(sum.dot_factor * svm.values[entry]);
    largest_base = std::max(largest_base, base);
    largest_coefficient = std::max(largest_coefficient, std::abs(svm.coefficients[vector]));
  }
  if (sum.function != VectorSum::Function::power) largest_base = 1;

  std::vector<kernels::SupportVector> vectors(count);
  for (std::size_t vector = 0; vector < count; ++vector) {
    vectors[vector] = {as_float_pair(svm.coefficients[vector] / largest_coefficient),
                       as_float_pair(sum.offsets[vector] / largest_base), svm.starts[vector],
                       svm.starts[vector + 1]};
  }
  std::vector<kernels::VectorEntry> entries(svm.bins.size());
  for (std::size_t entry = 0; entry < entries.size(); ++entry)
    entries[entry] = {as_float_pair(sum.dot_factor * svm.values[entry] / largest_base), svm.bins[entry]};
  return {zone,
          {.vectors = static_cast<std::uint32_t>(count),
           .slices = static_cast<std::uint32_t>(std::min(count, kMaxVectorSlices)),
           .function = static_cast<std::uint32_t>(sum.function),
           .degree = sum.degree,
           .norm_factor = as_float_pair(sum.norm_factor)},
          queue.resident<kernels::SupportVector>(vectors),
          queue.resident<kernels::VectorEntry>(entries),
          largest_coefficient * std::pow(largest_base, sum.degree)};
}

/// Frames fill one stage while the other is on its way, so a thread that decodes seldom waits.
class DeviceDescriber {
 public:
  DeviceDescriber(Queue& queue, std::size_t batch_frames)
      : queue_(queue),
        stages_{Stage{{queue.device(), batch_frames + 1}}, Stage{{queue.device(), batch_frames + 1}}},
        descriptions_(queue.device(), batch_frames * sizeof(FrameDescription)) {}

  void add(const CapsuleFrame& frame) {
    const std::size_t count = pixel_count(frame);
    if (staged_pixels_ + count > kStagePixels) send();
    Stage& stage = stages_[turn_];
    if (stage.uploaded) std::exchange(stage.uploaded, nullptr)->wait();
    if (!stage.pixels || stage.pixels->host.size() < count) {
      queue_.finish();
      stage.pixels.emplace(queue_.device(), std::max(count, kStagePixels));
    }
    std::uint32_t* const pixels = &stage.pixels->host.span()[staged_pixels_];
    if (frame.bytes_per_pixel == 4) {
      std::memcpy(pixels, frame.pixels.data(), frame.pixels.size());
    } else {
      for (std::size_t i = 0; i < count; ++i)
        pixels[i] = frame.pixels[3 * i] | frame.pixels[3 * i + 1] << 8 | frame.pixels[3 * i + 2] << 16;
    }
    stage.starts.host.span()[staged_frames_] = static_cast<std::uint32_t>(staged_pixels_);
    staged_pixels_ += count;
    stage.starts.host.span()[++staged_frames_] = static_cast<std::uint32_t>(staged_pixels_);
  }

  std::vector<FrameDescription> take() {
    send();
    std::vector<FrameDescription> descriptions(std::exchange(sent_frames_, 0));
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(descriptions));
    queue_.download(descriptions_, bytes.size());
    queue_.finish();
    std::ranges::copy(std::as_bytes(descriptions_.host.span()).first(bytes.size()), bytes.begin());
    return descriptions;
  }

 private:
  struct Stage {
    Staged<std::uint32_t> starts;
    std::optional<Staged<std::uint32_t>> pixels;
    std::unique_ptr<Event> uploaded;
  };

  void send() {
    if (staged_frames_ == 0) return;
    Stage& stage = stages_[std::exchange(turn_, 1 - turn_)];
    queue_.upload(*stage.pixels, staged_pixels_);
    queue_.upload(stage.starts, staged_frames_ + 1);
    stage.uploaded = queue_.mark();
    queue_.launch(TRACTA_KERNEL(kCapsuleProgram, describe_pixels), staged_frames_ * GROUP_SIZE,
                  stage.pixels->device, stage.starts.device, static_cast<std::uint32_t>(sent_frames_),
                  descriptions_.device);
    sent_frames_ += std::exchange(staged_frames_, 0);
    staged_pixels_ = 0;
  }

  Queue& queue_;
  std::array<Stage, 2> stages_;
  Staged<std::uint8_t> descriptions_;
  std::size_t turn_ = 0;
  std::size_t staged_pixels_ = 0;
  std::size_t staged_frames_ = 0;
  std::size_t sent_frames_ = 0;
};

class DeviceScorer {
 public:
  DeviceScorer(Queue& queue, const DeviceModel& model, std::size_t batch_frames)
      : queue_(queue),
        model_(model),
        levels_(queue.device(), batch_frames * kDescriptorBins),
        squared_lengths_(queue.device(), batch_frames),
        table_sums_(queue.device(), batch_frames * kModelZones) {
    for (const DeviceModel::Vectors& sum : model.sums)
      slice_sums_.emplace_back(queue.device(), batch_frames * sum.settings.slices);
  }

  void score(std::span<const Descriptor> descriptors, std::span<ZoneScores> scores) {
    const std::size_t frames = descriptors.size();
    upload_levels(descriptors);
    launch(static_cast<std::uint32_t>(frames));
    queue_.finish();
    for (std::size_t frame = 0; frame < frames; ++frame) {
      ZoneSums sums{};
      for (std::size_t zone = 0; zone < kModelZones && model_.table.size() > 0; ++zone) {
        const auto sum = static_cast<std::int64_t>(table_sums_.host.span()[frame * kModelZones + zone]);
        sums[zone] = static_cast<double>(sum) * model_.table_units[zone];
      }
      for (std::size_t i = 0; i < slice_sums_.size(); ++i) {
        double sum = 0;
        for (std::size_t slice = 0; slice < model_.sums[i].settings.slices; ++slice) {
          const auto [high, low] = slice_sums_[i].host.span()[slice * frames + frame];
          sum += static_cast<double>(high) + low;
        }
        sums[model_.sums[i].zone] = sum * model_.sums[i].unit;
      }
      scores[frame] = decision_values(model_.model, sums);
    }
  }

 private:
  void upload_levels(std::span<const Descriptor> descriptors) {
    const std::size_t frames = descriptors.size();
    const std::span<std::uint8_t> levels = levels_.host.span();
    for (std::size_t frame = 0; frame < frames; ++frame) {
      int squared_length = 0;
      for (std::size_t bin = 0; bin < kDescriptorBins; ++bin) {
        const std::uint8_t level = levels[bin * frames + frame] = descriptors[frame][bin];
        squared_length += level * level;
      }
      squared_lengths_.host.span()[frame] = static_cast<float>(squared_length);
    }
    queue_.upload(levels_, frames * kDescriptorBins);
    if (!slice_sums_.empty()) queue_.upload(squared_lengths_, frames);
  }

  void launch(std::uint32_t frames) {
    if (model_.table.size() > 0) {
      queue_.launch(TRACTA_KERNEL(kCapsuleProgram, sum_cubic_cells), frames * GROUP_SIZE, levels_.device,
                    frames, model_.slot_of_bin, model_.table, table_sums_.device);
      queue_.download(table_sums_, frames * kModelZones);
    }
    for (std::size_t i = 0; i < slice_sums_.size(); ++i) {
      const DeviceModel::Vectors& sum = model_.sums[i];
      const std::size_t threads = frames * sum.settings.slices;
      queue_.launch(TRACTA_KERNEL(kCapsuleProgram, sum_vector_slices), threads, levels_.device,
                    squared_lengths_.device, frames, sum.vectors, sum.entries, sum.settings,
                    slice_sums_[i].device);
      queue_.download(slice_sums_[i], threads);
    }
  }

  Queue& queue_;
  const DeviceModel& model_;
  Staged<std::uint8_t> levels_;
  Staged<float> squared_lengths_;
  Staged<std::uint64_t> table_sums_;
  std::vector<Staged<kernels::FloatPair>> slice_sums_;
};

class DeviceWorker final : public CapsuleWorker {
 public:
  DeviceWorker(Device& device, std::shared_ptr<const DeviceModel> model, std::size_t batch_frames)
      : model_(std::move(model)), queue_(device), describer_(queue_, batch_frames) {
    if (model_) scorer_.emplace(queue_, *model_, batch_frames);
  }

  void add(const CapsuleFrame& frame) override { describer_.add(frame); }
  std::vector<FrameDescription> take_descriptions() override { return describer_.take(); }
  void score(std::span<const Descriptor> descriptors, std::span<ZoneScores> scores) override {
    scorer_->score(descriptors, scores);
  }

 private:
  std::shared_ptr<const DeviceModel> model_;
  Queue queue_;
  DeviceDescriber describer_;
  std::optional<DeviceScorer> scorer_;
};

}  // namespace

std::shared_ptr<const DeviceModel> upload_model(Device& device, const ScoringPlan& plan) {
  Queue queue(device);
  DeviceModel resident{plan.model};
  if (!plan.cubic.is_empty()) upload_table(queue, plan.cubic, resident);
  for (std::size_t zone = 0; zone < kModelZones; ++zone) {
    if (!plan.cubic.holds(zone)) resident.sums.push_back(upload_vectors(queue, plan.sums[zone], zone));
  }
  return std::make_shared<const DeviceModel>(std::move(resident));
}

std::unique_ptr<CapsuleWorker> make_device_worker(Device& device, std::shared_ptr<const DeviceModel> model,
                                                  std::size_t batch_frames) {
  return std::make_unique<DeviceWorker>(device, std::move(model), batch_frames);
}

}  // namespace tracta::capsule

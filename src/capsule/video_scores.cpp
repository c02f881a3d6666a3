#include "capsule/video_scores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "capsule/placed_model.hpp"
#include "core/progress.hpp"
#include "core/threads.hpp"

namespace tracta {
namespace {

/// A batch ends early once its packets are this large, as frames that come already decoded soon are.
constexpr std::size_t kMaxBatchBytes = std::size_t{2} << 20;
constexpr std::size_t kDeviceBatchFrames = 128;
/// A shorter gap between runs is read through, since a seek may have to decode from a key frame.
constexpr std::uint64_t kMinSeekFrames = 16;
constexpr std::size_t kDamagedFramesNamed = 5;

/// The packets of some runs of frames.
class RunReader {
 public:
  /// Passes over the frames below `first_frame`.
  RunReader(const Video& video, std::span<const Share> runs, std::uint64_t first_frame)
      : video_(video), runs_(runs), next_(first_frame) {}

  bool read(Packet& packet) {
    while (!runs_.empty() && std::max(next_, runs_.front().first) >= runs_.front().end)
      runs_ = runs_.subspan(1);
    if (runs_.empty()) return false;
    const std::uint64_t wanted = std::max(next_, runs_.front().first);
    if (!reader_ || wanted - next_ >= kMinSeekFrames) {
      reader_ = video_.read_from(wanted);
      next_ = wanted;
    }
    for (; next_ <= wanted; ++next_) {
      if (!reader_->read(packet))
        throw file_error(video_.path(), "it grew shorter while it was being read", "Run the job again");
    }
    return true;
  }

 private:
  const Video& video_;
  std::span<const Share> runs_;
  std::uint64_t next_;
  std::unique_ptr<PacketReader> reader_;
};

struct FrameBatch {
  /// They keep their memory, so there may be more of them than of results.
  std::vector<Packet> packets;
  std::vector<FrameResult> results;

  bool read(RunReader& reader, std::size_t most_frames) {
    results.clear();
    for (std::size_t bytes = 0; results.size() < most_frames && bytes < kMaxBatchBytes;) {
      if (packets.size() == results.size()) packets.emplace_back();
      Packet& packet = packets[results.size()];
      if (!reader.read(packet)) break;
      bytes += packet.bytes.size();
      results.push_back({.frame = packet.frame});
    }
    return !results.empty();
  }

  void compute(FrameDecoder& decoder, CapsuleLane& lane, bool scores_too) {
    std::vector<FrameResult*> decoded;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::optional<Frame> frame = decoder.decode(packets[i]);
      if (!frame) continue;
      lane.add({frame->rgbx, 4});
      decoded.push_back(&results[i]);
    }
    std::vector<Descriptor> descriptors;
    const std::vector<FrameDescription> descriptions = lane.take_descriptions();
    for (const FrameDescription& description : descriptions) descriptors.push_back(description.descriptor);
    std::vector<ZoneScores> scores(decoded.size());
    if (scores_too) lane.score(descriptors, scores);
    for (std::size_t i = 0; i < decoded.size(); ++i)
      *decoded[i] = {decoded[i]->frame, true, descriptors[i], descriptions[i].colour, scores[i]};
  }
};

std::uint64_t frames_in_runs(const Video& video, std::span<const Share> runs) {
  std::uint64_t frames = 0;
  std::uint64_t last_end = 0;
  for (const Share& run : runs) {
    if (run.first < last_end || run.end < run.first || run.end > video.frames()) {
      throw UsageError(fmt::format("{} has the frames 0 to {}, and ranges of them must rise.",
                                   video.path().string(), video.frames() - 1));
    }
    frames += run.size();
    last_end = run.end;
  }
  return frames;
}

}  // namespace

VideoSummary stream_video(const Video& video, std::span<const Share> runs,
                          const CapsuleClassifier* classifier, const FrameSink& sink,
                          const Execution& execution) {
  const PlacedModel* const model = classifier != nullptr ? &placed_model(*classifier) : nullptr;
  const std::uint64_t frames = frames_in_runs(video, runs);
  Progress progress(execution, model != nullptr ? "Scoring" : "Describing", frames);
  VideoSummary summary;
  std::vector<std::uint64_t> first_damaged;
  // If the CPU takes over from a GPU, it goes on from the first frame that the sink has not had.
  std::uint64_t next_frame = 0;
  const auto deliver = [&](std::span<const FrameResult> results) {
    sink(results);
    next_frame = results.back().frame + 1;
    summary.frames += results.size();
    for (const FrameResult& result : results) {
      if (!result.is_decoded && summary.damaged++ < kDamagedFramesNamed)
        first_damaged.push_back(result.frame);
    }
    progress.advance(results.size());
  };

  // Decoding stays on the host, so it is no reason to start a GPU.
  const double frame_seconds = model != nullptr ? model->frame_seconds() : 0;
  run_placed(model != nullptr ? model->placed(execution) : execution,
             frame_seconds * static_cast<double>(frames), [&](const Placement& placement) {
               const std::string earlier = summary.frames > 0 ? summary.device + "," : "";
               summary.device = earlier + placement.names().front();
               CapsuleCrew crew(placement, model, frames - summary.frames, kDeviceBatchFrames, execution);
               RunReader reader(video, runs, next_frame);
               std::vector<FrameBatch> batches(pipeline_slots(crew.lanes()));
               std::vector<FrameDecoder> decoders(crew.lanes());
               run_pipeline(
                   crew.lanes(),
                   {.read = [&](std::size_t slot) { return batches[slot].read(reader, crew.batch_frames()); },
                    .compute =
                        [&](std::size_t slot, unsigned lane) {
                          batches[slot].compute(decoders[lane], crew.employ(lane), model != nullptr);
                        },
                    .write =
                        [&](std::size_t slot) {
                          deliver(batches[slot].results);
                          return true;
                        }});
               summary.device = earlier + crew.names();
             });

  if (summary.damaged > 0) {
    warn(execution, fmt::format("{}: {} of {} frames {} dropped or damaged, and left without values: {}{}.",
                                video.path().string(), summary.damaged, summary.frames,
                                summary.damaged == 1 ? "is" : "are", fmt::join(first_damaged, ", "),
                                summary.damaged > first_damaged.size() ? " and more" : ""));
  }
  return summary;
}

VideoSummary describe_video(const Video& video, Share frames, const FrameSink& sink,
                            const Execution& execution) {
  return stream_video(video, {&frames, 1}, nullptr, sink, execution);
}

VideoSummary score_video(const Video& video, Share frames, const CapsuleClassifier& classifier,
                         const FrameSink& sink, const Execution& execution) {
  return stream_video(video, {&frames, 1}, &classifier, sink, execution);
}

}  // namespace tracta

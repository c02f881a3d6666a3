#include "capsule/pipeline/video_scores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "capsule/classify/resident_model.hpp"

namespace tracta::capsule {
namespace {

/// A batch ends early once its packets are this large, as frames that come already decoded soon are.
constexpr std::size_t kMaxBatchBytes = std::size_t{2} << 20;
constexpr std::size_t kDeviceBatchFrames = 128;
/// A longer stretch is decoded by one reader for all workers, so that results keep coming and stay few.
constexpr std::uint64_t kMaxStretchFrames = 4096;
constexpr std::size_t kDamagedFramesNamed = 5;

/// The frames of some runs, in order.
class RunCursor {
 public:
  /// Passes over the frames below `first_frame`.
  RunCursor(std::span<const Share> runs, std::uint64_t first_frame) : runs_(runs), next_(first_frame) {}

  std::optional<std::uint64_t> peek() {
    while (!runs_.empty() && std::max(next_, runs_.front().first) >= runs_.front().end)
      runs_ = runs_.subspan(1);
    if (runs_.empty()) return std::nullopt;
    return next_ = std::max(next_, runs_.front().first);
  }
  /// What `peek` gave.
  std::uint64_t take() { return next_++; }

 private:
  std::span<const Share> runs_;
  std::uint64_t next_;
};

/// One thread's way to a video's frames.
struct FrameSource {
  void read(const picture::Video& video, std::uint64_t frame, picture::Packet& into) {
    if (!reader) reader = video.read_from(frame);
    reader->go_to(frame);
    if (!reader->read(into))
      throw file_error(video.path(), "it grew shorter while it was being read", "Run the job again");
  }

  std::unique_ptr<picture::PacketReader> reader;
  picture::Packet packet;
  picture::FrameDecoder decoder;
};

struct FrameBatch {
  /// They keep their memory, so there may be more of them than of results.
  std::vector<picture::Packet> packets;
  std::vector<FrameResult> results;
  /// It is made of stretches, which the worker that takes it reads for itself.
  bool is_unread = false;

  bool fill(const picture::Video& video, RunCursor& frames, FrameSource& source, std::size_t most_frames) {
    results.clear();
    while (results.size() < most_frames && frames.peek()) {
      const std::optional<std::uint64_t> end = video.stretch_end(*frames.peek());
      // The rest of a long stretch is left to the reader that is already in it.
      if (!end || *end - *frames.peek() > kMaxStretchFrames ||
          (source.reader && video.stretch_end(source.packet.frame) == end))
        break;
      while (frames.peek().value_or(*end) < *end) results.push_back({.frame = frames.take()});
    }
    is_unread = !results.empty();
    if (is_unread) return true;
    for (std::size_t bytes = 0; results.size() < most_frames && bytes < kMaxBatchBytes && frames.peek();) {
      if (!results.empty() && video.stretch_end(results.back().frame) == frames.peek()) break;
      if (packets.size() == results.size()) packets.emplace_back();
      picture::Packet& packet = packets[results.size()];
      source.read(video, frames.take(), packet);
      source.packet.frame = packet.frame;
      bytes += packet.bytes.size();
      results.push_back({.frame = packet.frame});
    }
    return !results.empty();
  }

  /// Of the results from `first` to before `end`.
  void compute(const picture::Video& video, FrameSource& source, CapsuleWorker& worker, bool scores_too,
               std::size_t first, std::size_t end) {
    std::vector<FrameResult*> decoded;
    for (std::size_t i = first; i < std::min(end, results.size()); ++i) {
      if (is_unread) source.read(video, results[i].frame, source.packet);
      const std::optional<picture::Frame> frame =
          source.decoder.decode(is_unread ? source.packet : packets[i]);
      if (!frame) continue;
      worker.add({frame->rgbx, 4});
      decoded.push_back(&results[i]);
    }
    const std::vector<FrameDescription> descriptions = worker.take_descriptions();
    std::vector<Descriptor> descriptors(descriptions.size());
    std::ranges::transform(descriptions, descriptors.begin(), &FrameDescription::descriptor);
    std::vector<ZoneScores> scores(decoded.size());
    if (scores_too) worker.score(descriptors, scores);
    for (std::size_t i = 0; i < decoded.size(); ++i)
      *decoded[i] = {decoded[i]->frame, true, descriptors[i], descriptions[i].colour, scores[i]};
  }
};

std::uint64_t frames_in_runs(const picture::Video& video, std::span<const Share> runs) {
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

VideoSummary stream_video(const picture::Video& video, std::span<const Share> runs,
                          const CapsuleClassifier* classifier, const FrameSink& sink,
                          const Execution& execution) {
  const ResidentModel* const model = classifier != nullptr ? &resident_model(*classifier) : nullptr;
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
  run_placed(
      model != nullptr ? model->placed(execution) : execution, frame_seconds * static_cast<double>(frames),
      [&](const Placement& placement) {
        const std::string earlier = summary.frames > 0 ? summary.device + "," : "";
        summary.device = earlier + placement.names().front();
        CapsuleScheduler scheduler(placement, model, frames - summary.frames, kDeviceBatchFrames, execution);
        RunCursor cursor(runs, next_frame);
        FrameSource shared_source;
        const std::size_t size = scheduler.batch_frames();
        std::vector<FrameBatch> batches(pipeline_slots(scheduler.workers()));
        std::vector<FrameSource> sources(scheduler.workers());
        run_pipeline(
            scheduler.workers(),
            {.read = [&](std::size_t slot) { return batches[slot].fill(video, cursor, shared_source, size); },
             .compute =
                 [&](std::size_t slot, unsigned worker) {
                   for (std::size_t first = 0; first < batches[slot].results.size(); first += size) {
                     throw_if_cancelled(execution);
                     batches[slot].compute(video, sources[worker], scheduler.worker_for(worker),
                                           model != nullptr, first, first + size);
                   }
                 },
             .write =
                 [&](std::size_t slot) {
                   deliver(batches[slot].results);
                   return true;
                 }});
        summary.device = earlier + scheduler.names();
      });

  if (summary.damaged > 0) {
    warn(execution, fmt::format("{}: {} of {} frames {} dropped or damaged, and left without values: {}{}.",
                                video.path().string(), summary.damaged, summary.frames,
                                summary.damaged == 1 ? "is" : "are", fmt::join(first_damaged, ", "),
                                summary.damaged > first_damaged.size() ? " and more" : ""));
  }
  return summary;
}

VideoSummary describe_video(const picture::Video& video, Share frames, const FrameSink& sink,
                            const Execution& execution) {
  return stream_video(video, {&frames, 1}, nullptr, sink, execution);
}

VideoSummary score_video(const picture::Video& video, Share frames, const CapsuleClassifier& classifier,
                         const FrameSink& sink, const Execution& execution) {
  return stream_video(video, {&frames, 1}, &classifier, sink, execution);
}

}  // namespace tracta::capsule

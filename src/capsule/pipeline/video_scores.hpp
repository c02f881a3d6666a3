// A video's frames stream through decoding, description and scoring, in bounded batches and on every core.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "base/core/shard.hpp"
#include "picture/video/video.hpp"
#include "tracta/capsule.hpp"

namespace tracta::capsule {

struct FrameResult {
  std::uint64_t frame = 0;
  /// False for a dropped or a damaged frame, whose other members are then zero.
  bool is_decoded = false;
  Descriptor descriptor{};
  /// The mean R, G and B of all its pixels, rounded.
  std::array<std::uint8_t, 3> colour{};
  ZoneScores scores{};
};

/// Gets every frame of the range once, in order, one batch at a time, from any of the job's threads.
using FrameSink = std::function<void(std::span<const FrameResult>)>;

struct VideoSummary {
  std::uint64_t frames = 0;
  /// Of those, the dropped and the damaged. A warning names the first of them.
  std::uint64_t damaged = 0;
  /// The devices that did the work.
  std::string device;
};

/// Leaves the scores zero. The whole video is `{0, video.frames()}`.
VideoSummary describe_video(const picture::Video& video, Share frames, const FrameSink& sink,
                            const Execution& execution);

/// Runs on the classifier's device; `execution.device` is not used. On one kind of device a frame's result
/// depends on nothing but its pixels and the model.
VideoSummary score_video(const picture::Video& video, Share frames, const CapsuleClassifier& classifier,
                         const FrameSink& sink, const Execution& execution);

/// Either of those for several runs of frames, which rise and do not overlap. `classifier` may be null.
VideoSummary stream_video(const picture::Video& video, std::span<const Share> runs,
                          const CapsuleClassifier* classifier, const FrameSink& sink,
                          const Execution& execution);

}  // namespace tracta::capsule

#include "capsule/pipeline/labelled_frames.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "capsule/model/zones.hpp"
#include "capsule/pipeline/video_scores.hpp"

namespace tracta::capsule {
namespace {

/// Takes `wanted` of a zone's `listed` frames: the middle one of each of that many equal parts.
struct EvenPicker {
  std::uint64_t listed = 0;
  std::uint64_t wanted = 0;
  std::uint64_t passed = 0;
  std::uint64_t taken = 0;

  /// Give it each range of the zone in turn.
  void pick(Share range, std::vector<Share>& frames) {
    for (; taken < wanted; ++taken) {
      const std::uint64_t place = listed / wanted * taken + (listed % wanted * taken + listed / 2) / wanted;
      if (place >= passed + range.size()) break;
      frames.push_back({range.first + place - passed, range.first + place - passed + 1});
    }
    passed += range.size();
  }
};

}  // namespace

void check_videos_exist(const Manifest& manifest) {
  for (const LabelledVideo& video : manifest.videos) {
    if (std::error_code ignored; exists(video.path, ignored)) continue;
    throw file_error(
        manifest.path,
        fmt::format("line {}: there is no video {}",
                    std::ranges::min(video.ranges, {}, &LabelledRange::line).line, excerpt(video.name)),
        "Give its path from the manifest's own folder, and save the manifest as UTF-8");
  }
}

picture::Video open_labelled_video(const Manifest& manifest, const LabelledVideo& labelled,
                                   const picture::FrameTiming& timing, const Execution& execution) {
  picture::Video video(labelled.path, timing, without_progress(execution));
  if (const LabelledRange& last = labelled.ranges.back(); last.frames.end > video.frames()) {
    throw file_error(manifest.path,
                     fmt::format("line {}: its last frame is {}, but {} ends at frame {}", last.line,
                                 last.frames.end - 1, excerpt(labelled.name), video.frames() - 1),
                     "Count frames from 0");
  }
  return video;
}

SampledFrames sample_frames(const Manifest& manifest, std::uint64_t frames_per_zone,
                            const Execution& execution) {
  if (frames_per_zone < 1 || frames_per_zone > kMaxFramesPerZone)
    throw UsageError(fmt::format("training takes from 1 to {} frames a zone.", kMaxFramesPerZone));
  check_videos_exist(manifest);
  std::array<EvenPicker, 4> pickers;
  for (const LabelledVideo& video : manifest.videos) {
    for (const LabelledRange& range : video.ranges)
      pickers[zone_index(range.zone)].listed += range.frames.size();
  }
  std::uint64_t total = 0;
  for (EvenPicker& picker : pickers) total += picker.wanted = std::min(picker.listed, frames_per_zone);

  SampledFrames sampled;
  Progress progress(execution, "Describing", total);
  for (const LabelledVideo& labelled : manifest.videos) {
    std::vector<Share> frames;
    std::vector<std::size_t> zones;
    for (const LabelledRange& range : labelled.ranges) {
      pickers[zone_index(range.zone)].pick(range.frames, frames);
      zones.resize(frames.size(), zone_index(range.zone));
    }
    auto zone = zones.begin();
    const auto keep = [&](std::span<const FrameResult> results) {
      for (const FrameResult& result : results) {
        if (result.is_decoded) sampled.samples[*zone].push_back(result.descriptor);
        ++zone;
      }
      progress.advance(results.size());
    };
    const VideoSummary summary = stream_video(open_labelled_video(manifest, labelled, {}, execution), frames,
                                              nullptr, keep, without_progress(execution));
    sampled.damaged += summary.damaged;
    sampled.device = summary.device;
  }
  if (std::ranges::count_if(sampled.samples, [](const auto& zone) { return !zone.empty(); }) < 2) {
    throw file_error(manifest.path, "the frames to train on are of fewer than two zones",
                     "Label frames of more zones, and for folds in more patients");
  }
  return sampled;
}

}  // namespace tracta::capsule

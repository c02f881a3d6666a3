// The frames that a manifest lists.
#pragma once

#include <cstdint>
#include <string>

#include "capsule/classify/training.hpp"
#include "capsule/io/manifest.hpp"
#include "picture/video/video.hpp"

namespace tracta::capsule {

/// Throws Error, naming the manifest's line, for a video that is missing.
void check_videos_exist(const Manifest& manifest);

/// Also checks that the video has the frames that are listed.
picture::Video open_labelled_video(const Manifest& manifest, const LabelledVideo& labelled,
                                   const picture::FrameTiming& timing, const Execution& execution);

struct SampledFrames {
  ZoneSamples samples;
  /// Picked, and then left out.
  std::uint64_t damaged = 0;
  std::string device;
};

/// Up to `frames_per_zone` frames of each zone, evenly spaced through all of that zone's listed frames. Only
/// they are decoded. Throws Error where fewer than two zones get any.
SampledFrames sample_frames(const Manifest& manifest, std::uint64_t frames_per_zone,
                            const Execution& execution);

}  // namespace tracta::capsule

// Part of the plug-in tracta-video.so.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "picture/video/ffmpeg_input.hpp"
#include "tracta/execution.hpp"

namespace tracta::picture {

/// A packet from which decoding may start.
struct KeyPacket {
  std::int32_t ordinal = 0;
  std::int64_t timestamp = AV_NOPTS_VALUE;
  std::int64_t position = -1;
  int size = 0;
};

/// What one pass over a video's packets, without decoding, tells of its frames. A packet's ordinal is its
/// place in the file's order.
struct VideoSurvey {
  /// The frame of a packet that is decoded for others' sake, and the packet of a frame that is missing.
  static constexpr std::int32_t kNone = -1;

  VideoSurvey(const Path& path, const Execution& execution);

  std::int32_t packets() const { return static_cast<std::int32_t>(frame_of_packet.size()); }
  std::optional<double> time(std::uint64_t frame) const;

  PositionedFile file;
  std::string format;
  /// Each packet is a picture file, which the caller decodes.
  bool holds_pictures = false;
  /// The codec reorders frames and the container does not say how, so they are numbered as they come out.
  bool counts_outputs = false;

  std::vector<std::int32_t> frame_of_packet;
  std::vector<bool> is_key;
  /// Bytes were lost in or after the packet, so what is predicted from it is wrong.
  std::vector<bool> precedes_loss;
  std::vector<std::int32_t> packet_of_frame;
  /// Some of the key packets, whose frames rise too. Each starts a stretch, and so does the first packet.
  std::vector<KeyPacket> keys;

  /// In seconds. Where there are none, `frame_rate` may give them.
  std::vector<double> times;
  AVRational frame_rate{0, 1};
};

}  // namespace tracta::picture

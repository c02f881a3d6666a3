// Part of the plug-in tracta-video.so.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "picture/video/ffmpeg_survey.hpp"

namespace tracta::picture {

/// Takes over FFmpeg's log, and prints none of it. Call it once, before any decoding.
void count_ffmpeg_errors();

/// A video's packets by their ordinals. Going on, or a little way back, needs no seek.
class PacketSource {
 public:
  explicit PacketSource(const VideoSurvey& survey) : survey_(survey), input_(std::in_place, survey.file) {}

  const AVCodecParameters& codec() const { return *input_->stream().codecpar; }
  /// Valid until the next call. Null if the file has lost it since the survey.
  AVPacket* at(std::int32_t ordinal);

 private:
  void go_to(const KeyPacket* key);
  void keep(AVPacket& packet);

  const VideoSurvey& survey_;
  std::optional<FfmpegInput> input_;
  /// The packets just before `next_`.
  std::deque<FfmpegOwner<AVPacket, av_packet_free>> recent_;
  std::size_t recent_bytes_ = 0;
  std::int32_t next_ = 0;
};

/// Decodes the packets from `first` to before `end` with a new decoder, so that its frames depend on nothing
/// that was read before. A decoder hides damage and builds on what it invented, so a frame is given only if
/// every packet from its key frame up to its own was sound.
class StretchDecoder {
 public:
  StretchDecoder(const VideoSurvey& survey, PacketSource& source, std::int32_t first, std::int32_t end);

  /// Null for a damaged one. `frame` has a packet, and never falls from call to call.
  const AVFrame* decode(std::int32_t frame);

 private:
  struct Output {
    FfmpegOwner<AVFrame, av_frame_free> picture;
    /// The last packet whose damage would make it wrong.
    std::int32_t reach;
  };

  bool is_settled(std::int32_t frame) const;
  void send_next();
  void take(FfmpegOwner<AVFrame, av_frame_free> picture);
  void note_damage(std::int32_t packet);

  const VideoSurvey& survey_;
  PacketSource& source_;
  FfmpegOwner<AVCodecContext, avcodec_free_context> codec_;
  std::int32_t first_;
  std::int32_t next_;
  std::int32_t end_;
  bool is_drained_ = false;
  /// Where frames are numbered as they come out: the packet whose number the next one gets.
  std::int32_t place_;
  std::int32_t wanted_ = 0;
  /// By frame. Each waits for the packets that were decoded before it, whose damage shows as they come out.
  std::map<std::int32_t, Output> outputs_;
  std::set<std::int32_t> awaited_packets_;
  std::set<std::int32_t> damaged_packets_;
  /// The packet of each key frame that has come out.
  std::map<std::int32_t, std::int32_t> key_of_frame_;
};

}  // namespace tracta::picture

// The plug-in tracta-video.so, which reads every video but MJPEG in AVI. Linking FFmpeg would slow the start
// of every command.
//
// A video is cut at key frames into stretches, and each is decoded afresh. So a frame, damaged or not, is the
// same from whatever start and on whatever thread it is read.
extern "C" {
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <mutex>
#include <utility>

#include "picture/video/ffmpeg_decoder.hpp"
#include "picture/video/frame_store.hpp"

namespace tracta::picture {
namespace {

class FfmpegStore final : public FrameStore {
 public:
  FfmpegStore(const Path& path, const Execution& execution) : survey(path, execution) {}

  std::uint64_t frames() const override { return survey.packet_of_frame.size(); }
  std::optional<double> time(std::uint64_t frame) const override { return survey.time(frame); }
  std::string format() const override { return survey.format; }
  std::unique_ptr<PacketReader> read_from(std::uint64_t first_frame) const override;
  std::optional<std::uint64_t> stretch_end(std::uint64_t frame) const override {
    if (survey.holds_pictures) return std::nullopt;
    return first_frame(stretch_of(static_cast<std::int32_t>(frame)) + 1);
  }

  /// Stretch 0 starts at the first packet, and each of the others at a key.
  std::size_t stretch_of(std::int32_t frame) const {
    const auto shown_at = [&](const KeyPacket& key) { return survey.frame_of_packet[key.ordinal]; };
    return std::ranges::upper_bound(survey.keys, frame, {}, shown_at) - survey.keys.begin();
  }
  std::int32_t first_packet(std::size_t stretch) const {
    return stretch == 0 ? 0 : survey.keys[stretch - 1].ordinal;
  }
  /// That of the stretch after the last is the number of frames.
  std::int32_t first_frame(std::size_t stretch) const {
    if (stretch > survey.keys.size()) return static_cast<std::int32_t>(frames());
    return stretch == 0 ? 0 : survey.frame_of_packet[first_packet(stretch)];
  }
  /// A stretch's last frames may be decoded after the next one's key.
  std::int32_t end_packet(std::size_t stretch) const {
    const auto packets = survey.packet_of_frame.begin();
    return *std::max_element(packets + first_frame(stretch), packets + first_frame(stretch + 1)) + 1;
  }

  const VideoSurvey survey;
};

/// To full-range RGB, by the matrix and the range that the frame names, as FFmpeg's own program does.
class RgbxConverter {
 public:
  bool convert(const AVFrame& frame, Packet& packet) {
    scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width, frame.height,
                                       static_cast<AVPixelFormat>(frame.format), frame.width, frame.height,
                                       AV_PIX_FMT_RGBA, SWS_BICUBIC, nullptr, nullptr, nullptr));
    if (scaler_ == nullptr) return false;
    const int* const matrix = sws_getCoefficients(frame.colorspace);
    constexpr int kUnchanged = 1 << 16;
    sws_setColorspaceDetails(scaler_.get(), matrix, frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0, matrix, 1,
                             0, kUnchanged, kUnchanged);
    // swscale's vector code needs aligned rows, and writes past their ends.
    if (rgbx_->width != frame.width || rgbx_->height != frame.height) {
      av_frame_unref(rgbx_.get());
      rgbx_->format = AV_PIX_FMT_RGBA;
      rgbx_->width = frame.width;
      rgbx_->height = frame.height;
      if (av_frame_get_buffer(rgbx_.get(), 0) < 0) throw std::bad_alloc();
    }
    if (sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, rgbx_->data, rgbx_->linesize) <=
        0)
      return false;
    packet.width = frame.width;
    packet.height = frame.height;
    for (std::size_t y = 0; y < packet.height; ++y)
      packet.bytes.append(reinterpret_cast<const char*>(rgbx_->data[0]) + y * rgbx_->linesize[0],
                          4 * packet.width);
    return true;
  }

 private:
  std::unique_ptr<SwsContext, decltype(&sws_freeContext)> scaler_{nullptr, sws_freeContext};
  FfmpegOwner<AVFrame, av_frame_free> rgbx_{allocated(av_frame_alloc())};
};

class FfmpegReader final : public PacketReader {
 public:
  FfmpegReader(std::shared_ptr<const FfmpegStore> store, std::uint64_t first)
      : PacketReader(first), store_(std::move(store)), source_(store_->survey) {}

  bool read(Packet& packet) override {
    if (next_frame_ >= store_->frames()) return false;
    packet.frame = next_frame_++;
    packet.bytes.clear();
    const std::int32_t ordinal = store_->survey.packet_of_frame[packet.frame];
    packet.content = Packet::Content::damaged;
    if (ordinal == VideoSurvey::kNone) {
      packet.content = Packet::Content::dropped;
    } else if (!store_->survey.holds_pictures) {
      const AVFrame* const frame = decode(static_cast<std::int32_t>(packet.frame));
      if (frame != nullptr && converter_.convert(*frame, packet)) packet.content = Packet::Content::pixels;
    } else if (const AVPacket* const picture = source_.at(ordinal)) {
      packet.bytes.assign(reinterpret_cast<const char*>(picture->data), picture->size);
      packet.content = Packet::Content::picture;
    }
    return true;
  }

 private:
  const AVFrame* decode(std::int32_t frame) {
    const std::size_t stretch = store_->stretch_of(frame);
    if (!decoder_ || frame < last_frame_ || stretch != store_->stretch_of(last_frame_)) {
      const std::int32_t end = store_->end_packet(stretch);
      decoder_.emplace(store_->survey, source_, store_->first_packet(stretch), end);
      // With intra refresh a key only begins a picture, which is whole by the next key.
      if (stretch > 0 && decoder_->decode(store_->first_frame(stretch)) == nullptr)
        decoder_.emplace(store_->survey, source_, store_->first_packet(stretch - 1), end);
    }
    last_frame_ = frame;
    return decoder_->decode(frame);
  }

  std::shared_ptr<const FfmpegStore> store_;
  PacketSource source_;
  std::optional<StretchDecoder> decoder_;
  std::int32_t last_frame_ = 0;
  RgbxConverter converter_;
};

std::unique_ptr<PacketReader> FfmpegStore::read_from(std::uint64_t first_frame) const {
  return std::make_unique<FfmpegReader>(std::static_pointer_cast<const FfmpegStore>(shared_from_this()),
                                        first_frame);
}

}  // namespace
}  // namespace tracta::picture

extern "C" [[gnu::visibility("default")]] tracta::picture::OpenVideoFunction tracta_open_video;

void tracta_open_video(const tracta::Path& path, const tracta::Execution& execution,
                       std::shared_ptr<const tracta::picture::FrameStore>& store) {
  static std::once_flag silenced;
  std::call_once(silenced, tracta::picture::count_ffmpeg_errors);
  store = std::make_shared<tracta::picture::FfmpegStore>(path, execution);
}

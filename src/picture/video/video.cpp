#include "picture/video/video.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/core/plugin.hpp"
#include "base/io/byte_source.hpp"
#include "picture/io/jpeg.hpp"
#include "picture/video/frame_store.hpp"
#include "picture/video/timestamps.hpp"

namespace tracta::picture {
namespace {

/// Slower, and the last frame's time might not be finite.
constexpr double kLeastFramesPerSecond = 1e-6;

class IndexedPacketReader final : public PacketReader {
 public:
  IndexedPacketReader(std::shared_ptr<const IndexedFrameStore> store, std::uint64_t first)
      : PacketReader(first), store_(std::move(store)) {}

  bool read(Packet& packet) override {
    if (next_frame_ >= store_->frames()) return false;
    packet.frame = next_frame_++;
    store_->read(packet);
    return true;
  }

 private:
  std::shared_ptr<const IndexedFrameStore> store_;
};

std::shared_ptr<const FrameStore> open_through_ffmpeg(const Path& path, const Execution& execution) {
  void* const open = plugin_symbol(
      "tracta-video.so", kOpenVideoSymbol,
      fmt::format("the FFmpeg plug-in, which {} needs since it is not MJPEG in AVI", path.string()),
      "Run `apt-get install libavformat-dev libavcodec-dev libswscale-dev`, and build Tracta again if the "
      "plug-in "
      "itself is missing; or export the video as a folder of frames");
  std::shared_ptr<const FrameStore> store;
  reinterpret_cast<OpenVideoFunction*>(open)(path, execution, store);
  return store;
}

std::shared_ptr<const FrameStore> open_frame_store(const Path& path, const Execution& execution) {
  std::error_code ignored;
  if (is_directory(path, ignored)) return open_frame_folder(path, execution);
  if (file_bytes(path) == 0) throw damaged_file_error(path, "it is empty");
  const std::shared_ptr<const FrameStore> avi = open_mjpeg_avi(path, execution);
  return avi != nullptr ? avi : open_through_ffmpeg(path, execution);
}

}  // namespace

std::unique_ptr<PacketReader> IndexedFrameStore::read_from(std::uint64_t first_frame) const {
  return std::make_unique<IndexedPacketReader>(
      std::static_pointer_cast<const IndexedFrameStore>(shared_from_this()), first_frame);
}

Video::Video(const Path& path, const FrameTiming& timing, const Execution& execution)
    : path_(path), frames_per_second_(timing.frames_per_second) {
  if (frames_per_second_ && timing.timestamps)
    throw UsageError("a frame rate and timestamps both give the frames' times. Leave one out.");
  if (frames_per_second_ &&
      !(std::isfinite(*frames_per_second_) && *frames_per_second_ >= kLeastFramesPerSecond))
    throw UsageError(fmt::format("the frame rate must be {} a second or more, not {}.", kLeastFramesPerSecond,
                                 *frames_per_second_));
  store_ = open_frame_store(path, execution);
  if (frames() == 0) throw damaged_file_error(path, "it holds no whole frame");
  if (!timing.timestamps) return;
  timestamps_ = std::make_shared<const std::vector<double>>(read_timestamps(*timing.timestamps));
  if (timestamps_->size() != frames()) {
    throw file_error(
        *timing.timestamps,
        fmt::format("it holds {} times, but {} has {} frames", timestamps_->size(), path.string(), frames()),
        "Give one time for each frame, dropped ones too");
  }
}

std::uint64_t Video::frames() const { return store_->frames(); }

std::optional<double> Video::time(std::uint64_t frame) const {
  if (frame >= frames()) return std::nullopt;
  if (timestamps_ != nullptr) return (*timestamps_)[frame];
  if (frames_per_second_) return static_cast<double>(frame) / *frames_per_second_;
  return store_->time(frame);
}

std::string Video::format() const { return store_->format(); }

std::unique_ptr<PacketReader> Video::read_from(std::uint64_t first_frame) const {
  return store_->read_from(first_frame);
}

std::optional<std::uint64_t> Video::stretch_end(std::uint64_t frame) const {
  return store_->stretch_end(frame);
}

std::optional<std::string> Video::jpeg(std::uint64_t frame) const {
  Packet packet;
  if (!read_from(frame)->read(packet)) return std::nullopt;
  FrameDecoder decoder;
  const std::optional<Frame> decoded = decoder.decode(packet);
  if (!decoded) return std::nullopt;
  if (packet.content == Packet::Content::picture && starts_as_jpeg(packet.bytes))
    return std::move(packet.bytes);
  return encode_jpeg(*decoded);
}

}  // namespace tracta::picture

// What each kind of video gives `Video`.
#pragma once

#include "picture/video/video.hpp"

namespace tracta::picture {

/// Of one stored frame. A larger one is damaged.
inline constexpr std::size_t kMaxPacketBytes = std::size_t{1} << 29;

/// Any thread may call it.
class FrameStore : public std::enable_shared_from_this<FrameStore> {
 public:
  virtual ~FrameStore() = default;

  virtual std::uint64_t frames() const = 0;
  virtual std::optional<double> time(std::uint64_t frame) const = 0;
  virtual std::string format() const = 0;
  virtual std::unique_ptr<PacketReader> read_from(std::uint64_t first_frame) const = 0;
  virtual std::optional<std::uint64_t> stretch_end(std::uint64_t /*frame*/) const { return std::nullopt; }
};

/// One that can read any frame by itself.
class IndexedFrameStore : public FrameStore {
 public:
  std::unique_ptr<PacketReader> read_from(std::uint64_t first_frame) const final;
  /// Fills in the content and the bytes of `packet.frame`.
  virtual void read(Packet& packet) const = 0;
};

/// Null unless it is an AVI file of JPEG frames.
std::shared_ptr<const FrameStore> open_mjpeg_avi(const Path& path, const Execution& execution);

std::shared_ptr<const FrameStore> open_frame_folder(const Path& folder, const Execution& execution);

/// What the FFmpeg plug-in exports as `kOpenVideoSymbol`.
using OpenVideoFunction = void(const Path& path, const Execution& execution,
                               std::shared_ptr<const FrameStore>& store);
inline constexpr const char* kOpenVideoSymbol = "tracta_open_video";

inline Error too_many_frames_error(const Path& path) {
  return file_error(path, "it is over the limit of " + std::to_string(kMaxVideoFrames) + " frames",
                    "Split it");
}

inline std::string cut_short_warning(const Path& path, std::uint64_t frames) {
  return path.string() + ": it is cut short. The " + std::to_string(frames) + " frames that it has are read.";
}

}  // namespace tracta::picture

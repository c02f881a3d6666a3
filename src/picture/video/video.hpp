// A video file or a folder of frames. Reading, which goes in order, is apart from decoding, which any number
// of threads may do:
//
//   const Video video(path, timing, execution);
//   const auto reader = video.read_from(first);
//   while (reader->read(packet)) { if (const auto frame = decoder.decode(packet)) use(*frame); }
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/core/failure.hpp"
#include "picture/pixels/frame.hpp"
#include "tracta/execution.hpp"

namespace tracta::picture {

inline constexpr std::uint64_t kMaxVideoFrames = 100'000'000;

/// What replaces the video's own times. At most one may be given.
struct FrameTiming {
  std::optional<double> frames_per_second;
  /// A text file of seconds, a frame a line.
  std::optional<Path> timestamps;
};

/// One frame as it was read. Reuse it, since it keeps its memory. A compressed frame takes kilobytes, but
/// one of a codec that must be decoded in order takes 4 bytes a pixel: so bound a batch by `bytes` too.
struct Packet {
  enum class Content {
    /// The recorder left the frame's slot empty.
    dropped,
    /// It could not be read.
    damaged,
    /// `bytes` hold a whole picture file, as a rule a JPEG.
    picture,
    /// `bytes` hold `width` by `height` pixels, laid out as a Frame's.
    pixels,
  };

  std::uint64_t frame = 0;
  Content content = Content::dropped;
  std::string bytes;
  std::size_t width = 0;
  std::size_t height = 0;
};

/// For one thread at a time. It may outlive its Video.
class PacketReader {
 public:
  virtual ~PacketReader() = default;
  /// Every frame number comes exactly once, in order, dropped and damaged ones too. False after the last.
  virtual bool read(Packet& packet) = 0;
  /// Makes `frame` the next. Going forwards, it is never slower than reading up to there or a new reader.
  void go_to(std::uint64_t frame) { next_frame_ = frame; }

 protected:
  explicit PacketReader(std::uint64_t first_frame) : next_frame_(first_frame) {}

  std::uint64_t next_frame_;
};

/// Keep one a thread: it holds the decoder's tables and the frame's memory.
class FrameDecoder {
 public:
  FrameDecoder();
  ~FrameDecoder();
  FrameDecoder(FrameDecoder&&) noexcept;
  FrameDecoder& operator=(FrameDecoder&&) noexcept;

  /// Empty for a dropped or a damaged frame. Valid until the next call, and while `packet` is unchanged.
  std::optional<Frame> decode(const Packet& packet);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class FrameStore;

/// Copies share the open video, and any thread may call any function. It holds a few bytes a frame.
class Video {
 public:
  /// Counts the frames that are there, whatever a header claims, and warns of a file that is cut short.
  /// Throws Error where there are none, and UsageError for a `timing` that is wrong whatever the video.
  Video(const Path& path, const FrameTiming& timing, const Execution& execution);

  const Path& path() const { return path_; }
  /// With the dropped and the damaged ones.
  std::uint64_t frames() const;
  /// In seconds, never falling. Empty for every frame or for none.
  std::optional<double> time(std::uint64_t frame) const;
  /// Such as "MJPEG in AVI" or "folder of pictures".
  std::string format() const;

  /// Starting anywhere is cheap, and gives the same packets as reading from 0 does.
  std::unique_ptr<PacketReader> read_from(std::uint64_t first_frame) const;
  /// Where reading includes decoding, it goes by stretches that owe nothing to each other, and several
  /// readers can share them. This is the first frame after the one that holds `frame`. Otherwise it is empty.
  std::optional<std::uint64_t> stretch_end(std::uint64_t frame) const;

  /// The frame as a JPEG file that a browser shows: the stored one where there is one. Empty for a dropped
  /// or a damaged frame, and past the end.
  std::optional<std::string> jpeg(std::uint64_t frame) const;

 private:
  Path path_;
  std::shared_ptr<const FrameStore> store_;
  std::optional<double> frames_per_second_;
  std::shared_ptr<const std::vector<double>> timestamps_;
};

}  // namespace tracta::picture

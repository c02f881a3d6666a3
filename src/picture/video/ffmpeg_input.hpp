// Part of the plug-in tracta-video.so.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <memory>
#include <new>

#include "base/io/positioned_file.hpp"

namespace tracta::picture {

template <auto kFree>
struct FfmpegDeleter {
  template <class Object>
  void operator()(Object* object) const {
    kFree(&object);
  }
};

template <class Object, auto kFree>
using FfmpegOwner = std::unique_ptr<Object, FfmpegDeleter<kFree>>;

template <class Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

std::string ffmpeg_message(int status);

/// The packets of a file's first video stream. FFmpeg gets the file's bytes from us and may open nothing
/// itself, so no content can make it read another file or reach a network.
class FfmpegInput {
 public:
  explicit FfmpegInput(const PositionedFile& file);
  FfmpegInput(const FfmpegInput&) = delete;
  FfmpegInput& operator=(const FfmpegInput&) = delete;

  const AVFormatContext& container() const { return *container_; }
  const AVStream& stream() const { return *stream_; }

  /// Valid until the next call. Null after the last.
  AVPacket* next();
  /// Whether the packets ended in an error.
  bool has_failed() const { return has_failed_; }
  /// Goes back to a key frame at or before this time of the stream, if it can.
  bool seek(std::int64_t timestamp);

 private:
  static void free_bytes(AVIOContext** bytes);
  static int read_bytes(void* self, std::uint8_t* bytes, int count);
  static std::int64_t seek_bytes(void* self, std::int64_t offset, int origin);

  void open_container();
  void choose_stream();
  void throw_if_unreadable() const;

  const PositionedFile& file_;
  std::uint64_t position_ = 0;
  std::exception_ptr read_failure_;
  FfmpegOwner<AVIOContext, free_bytes> bytes_;
  FfmpegOwner<AVFormatContext, avformat_close_input> container_;
  FfmpegOwner<AVPacket, av_packet_free> packet_{allocated(av_packet_alloc())};
  AVStream* stream_ = nullptr;
  bool has_failed_ = false;
};

}  // namespace tracta::picture

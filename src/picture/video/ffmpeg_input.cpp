#include "picture/video/ffmpeg_input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace tracta::picture {
namespace {

constexpr int kFfmpegBufferBytes = 1 << 16;

bool names_other_sources(const AVInputFormat& format) {
  constexpr std::array kLists{"concat", "dash", "hls", "imf", "sdp", "vobsub"};
  return (format.flags & AVFMT_NOFILE) != 0 || std::ranges::count(kLists, std::string_view(format.name)) > 0;
}

}  // namespace

std::string ffmpeg_message(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

FfmpegInput::FfmpegInput(const PositionedFile& file) : file_(file) {
  auto* const buffer = static_cast<unsigned char*>(allocated(av_malloc(kFfmpegBufferBytes)));
  bytes_.reset(
      allocated(avio_alloc_context(buffer, kFfmpegBufferBytes, 0, this, read_bytes, nullptr, seek_bytes)));
  open_container();
  choose_stream();
}

AVPacket* FfmpegInput::next() {
  int status = 0;
  do {
    av_packet_unref(packet_.get());
    status = av_read_frame(container_.get(), packet_.get());
  } while (status >= 0 && packet_->stream_index != stream_->index);
  throw_if_unreadable();
  has_failed_ = status < 0 && status != AVERROR_EOF;
  return status >= 0 ? packet_.get() : nullptr;
}

bool FfmpegInput::seek(std::int64_t timestamp) {
  return timestamp != AV_NOPTS_VALUE &&
         av_seek_frame(container_.get(), stream_->index, timestamp, AVSEEK_FLAG_BACKWARD) >= 0;
}

void FfmpegInput::free_bytes(AVIOContext** bytes) {
  av_free((*bytes)->buffer);
  avio_context_free(bytes);
}

int FfmpegInput::read_bytes(void* self, std::uint8_t* bytes, int count) {
  auto& input = *static_cast<FfmpegInput*>(self);
  try {
    const std::size_t filled = input.file_.read_into(
        input.position_, {reinterpret_cast<char*>(bytes), static_cast<std::size_t>(count)});
    input.position_ += filled;
    return filled > 0 ? static_cast<int>(filled) : AVERROR_EOF;
  } catch (...) {
    input.read_failure_ = std::current_exception();
    return AVERROR(EIO);
  }
}

std::int64_t FfmpegInput::seek_bytes(void* self, std::int64_t offset, int origin) {
  auto& input = *static_cast<FfmpegInput*>(self);
  if ((origin & AVSEEK_SIZE) != 0) return static_cast<std::int64_t>(input.file_.size());
  // Given the size, FFmpeg seeks only from the start.
  if ((origin & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  input.position_ = static_cast<std::uint64_t>(offset);
  return offset;
}

void FfmpegInput::open_container() {
  // Without a name, so that the content alone decides.
  const AVInputFormat* format = nullptr;
  const int probed = av_probe_input_buffer2(bytes_.get(), &format, "", nullptr, 0, 0);
  throw_if_unreadable();
  if (probed < 0)
    throw file_error(file_.path(), "it is not a video that FFmpeg knows",
                     "Name a video file or a folder of frames");
  if (names_other_sources(*format))
    throw file_error(file_.path(), "it is a playlist, which names other sources",
                     "Name the video file itself");

  AVFormatContext* container = allocated(avformat_alloc_context());
  container->pb = bytes_.get();
  container->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
    return AVERROR(EPERM);
  };
  container->protocol_whitelist = allocated(av_strdup("none"));
  int status = avformat_open_input(&container, "", format, nullptr);
  container_.reset(container);
  if (status >= 0) status = avformat_find_stream_info(container, nullptr);
  throw_if_unreadable();
  if (status < 0) {
    throw damaged_file_error(file_.path(), fmt::format("its header or its index is damaged or missing ({})",
                                                       ffmpeg_message(status)));
  }
}

void FfmpegInput::choose_stream() {
  for (AVStream* const stream : std::span(container_->streams, container_->nb_streams)) {
    const bool is_video = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
                          (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
    if (is_video && stream_ == nullptr) stream_ = stream;
    if (stream != stream_) stream->discard = AVDISCARD_ALL;
  }
  if (stream_ == nullptr)
    throw file_error(file_.path(), "it holds no video stream", "Name a video file or a folder of frames");
}

void FfmpegInput::throw_if_unreadable() const {
  if (read_failure_) std::rethrow_exception(read_failure_);
}

}  // namespace tracta::picture

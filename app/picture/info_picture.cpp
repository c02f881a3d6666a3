#include "app/picture/info_picture.hpp"

#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "base/io/suffixes.hpp"
#include "picture/io/picture_file.hpp"
#include "picture/video/video.hpp"

namespace tracta::app {
namespace {

void add_pixel_size(InfoTable& info, std::size_t width, std::size_t height) {
  info.add("size", {width, height}, "Size", fmt::format("{} x {} pixels", width, height));
}

void describe_picture(Session& /*session*/, InfoTable& info, const Path& path) {
  const std::unique_ptr<picture::PictureReader> picture = picture::open_picture(path);
  info.add("format", picture->format, "Format", picture->format);
  add_pixel_size(info, picture->width, picture->height);
  info.add("samples", picture->samples, "Samples", picture->samples);
  if (picture->pages > 1) info.add("pages", picture->pages, "Pages", with_commas(picture->pages));
}

void describe_video(Session& session, InfoTable& info, const Path& path) {
  const picture::Video video(path, {}, session.execution());
  info.add("format", video.format(), "Format", video.format());
  const std::unique_ptr<picture::PacketReader> reader = video.read_from(0);
  picture::FrameDecoder decoder;
  for (picture::Packet packet; reader->read(packet); throw_if_cancelled(session.execution())) {
    if (const std::optional<picture::Frame> frame = decoder.decode(packet)) {
      add_pixel_size(info, frame->width, frame->height);
      break;
    }
  }
  info.add("frames", video.frames(), "Frames", with_commas(video.frames()));
  const std::optional<double> last = video.time(video.frames() - 1);
  info.add("last_time_s", last ? Json(*last) : Json(), "Times",
           last ? fmt::format("0 to {:.3f} s", *last) : "unknown: give --fps or --timestamps");
  if (last > 0) {
    const double rate = static_cast<double>(video.frames() - 1) / *last;
    info.add("mean_fps", rate, "Mean rate", fmt::format("{:.4g} frames a second", rate));
  }
}

/// FFmpeg could tell by the content, but would then be loaded for every file that is no video.
bool is_video(const Path& path) {
  std::error_code ignored;
  return is_directory(path, ignored) ||
         has_suffix(
             path,
             "264 3gp asf avi dv flv gif h264 hevc m2ts m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts mxf nut ogv "
             "ts vob webm wmv y4m");
}

bool is_picture(const Path& path) {
  return picture::has_picture_extension(path) || picture::starts_as_picture(first_bytes(path, 4));
}

}  // namespace

const FileKind kVideoKind{"a video", is_video, describe_video};
const FileKind kPictureKind{"a picture", is_picture, describe_picture};

}  // namespace tracta::app

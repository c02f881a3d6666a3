#include "picture/io/jpeg.hpp"
#include "picture/io/picture_formats.hpp"
#include "picture/pixels/frame.hpp"
#include "picture/video/video.hpp"

namespace tracta::picture {
namespace {

/// Small enough that a band is still in the cache when it is copied.
constexpr std::size_t kFrameBandPixels = std::size_t{1} << 15;

void copy_as_rgbx(const Band& band, const BandSource& picture, std::uint8_t* frame) {
  const PixelView pixels = band.pixels;
  const auto [red, green, blue] = pixels.format.places;
  const PaletteColour* const palette = picture.palette.empty() ? nullptr : picture.palette.data();
  for (std::size_t y = 0; y < pixels.height; ++y) {
    const std::uint8_t* from = pixels.row(y);
    std::uint8_t* to = frame + 4 * ((band.top + y) * picture.width + band.left);
    for (std::size_t x = 0; x < pixels.width; ++x, from += pixels.format.bytes, to += 4) {
      const PaletteColour colour =
          palette != nullptr ? palette[from[red]] : PaletteColour{from[red], from[green], from[blue]};
      to[0] = colour[0];
      to[1] = colour[1];
      to[2] = colour[2];
      to[3] = 255;
    }
  }
}

}  // namespace

struct FrameDecoder::State {
  std::optional<Frame> decode_picture(std::string_view bytes) {
    if (starts_as_jpeg(bytes)) return decode_jpeg_frame(bytes, padded_input, rgbx);
    const std::unique_ptr<PictureReader> picture = open_picture(PictureBytes{.bytes = bytes});
    if (picture->width * picture->height > kMaxFramePixels) return std::nullopt;
    rgbx.resize(4 * picture->width * picture->height);
    Band band;
    while (picture->read(band, kFrameBandPixels)) copy_as_rgbx(band, *picture, rgbx.data());
    return Frame{picture->width, picture->height, rgbx};
  }

  std::string padded_input;
  std::vector<std::uint8_t> rgbx;
};

FrameDecoder::FrameDecoder() : state_(std::make_unique<State>()) {}
FrameDecoder::~FrameDecoder() = default;
FrameDecoder::FrameDecoder(FrameDecoder&&) noexcept = default;
FrameDecoder& FrameDecoder::operator=(FrameDecoder&&) noexcept = default;

std::optional<Frame> FrameDecoder::decode(const Packet& packet) {
  if (packet.content == Packet::Content::pixels)
    return Frame{packet.width, packet.height, {unsigned_bytes(packet.bytes), packet.bytes.size()}};
  if (packet.content != Packet::Content::picture) return std::nullopt;
  try {
    return state_->decode_picture(packet.bytes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace tracta::picture

#include "fuzz/pictures.hpp"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "picture/io/picture_file.hpp"
#include "picture/video/frame_store.hpp"
#include "picture/video/timestamps.hpp"
#include "support/videos.hpp"

namespace tracta::fuzz {
namespace {

using testing::words_of;

/// A small input may rightly hold many more, which only slows the search.
constexpr std::size_t kMostFuzzedPixels = 1 << 18;

/// `rest` is what follows the 40 bytes of the header, and `pixels` what follows that.
std::string bmp_seed(int width, int height, unsigned bits, int compression, const std::string& rest,
                     const std::string& pixels) {
  return "BM" +
         words_of(0, 0, 54 + rest.size(), 40, width, height, bits << 16 | 1, compression, 0, 0, 0, 0, 0) +
         rest + pixels;
}

std::string png_seed(char bits, char colour_type, char interlace, const std::string& palette) {
  const auto big = [](std::size_t number) {
    return words_of(byte_swapped(static_cast<std::uint32_t>(number)));
  };
  const auto chunk = [&](const std::string& body) {
    return big(body.size() - 4) + body +
           big(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
  };
  // One row of zeros, as a stored block and its Adler-32.
  const std::size_t row = colour_type == 2 ? 7 : 2;
  const std::string packed =
      "\x78\x01\x01" + words_of(row | ~row << 16) + std::string(row, '\0') + big(row << 16 | 1);
  return "\x89PNG\r\n\x1A\n" +
         chunk("IHDR" + big(1) + big(1) + std::string{bits, colour_type, 0, 0, interlace}) +
         (palette.empty() ? "" : chunk("PLTE" + palette)) + chunk("IDAT" + packed) + chunk("IEND");
}

/// Two rows of two pixels of one sample, from the 8 bytes after the file's header.
std::string tiff_seed(int bits, int photometric, int compression, const std::string& pixels) {
  std::string bytes = "II" + std::string{42, 0} + words_of(16) + pixels + std::string{9, 0};
  for (const auto& [tag, value] : {std::pair{256, 2},
                                   {257, 2},
                                   {258, bits},
                                   {259, compression},
                                   {262, photometric},
                                   {273, 8},
                                   {277, 1},
                                   {278, 2},
                                   {279, 8}})
    bytes += words_of(tag | 4 << 16, 1, value);
  return bytes + words_of(0);
}

}  // namespace

void fuzz_picture(std::string_view input, const testing::Scratch& /*folder*/) {
  const std::unique_ptr<picture::PictureReader> picture =
      picture::open_picture(picture::PictureBytes{"picture", input});
  if (picture->width * picture->height > kMostFuzzedPixels) throw Error("not tried");
  std::vector<int> visits(picture->width * picture->height);
  for (picture::Band band; picture->read(band, 1 + input.size() % 50);) {
    const picture::PixelView& pixels = band.pixels;
    if (band.left + pixels.width > picture->width) throw std::logic_error("a band lies outside the picture");
    for (std::size_t i = 0; i < pixels.width * pixels.height; ++i) {
      const std::size_t x = i % pixels.width, y = i / pixels.width;
      ++visits.at((band.top + y) * picture->width + band.left + x);
      for (const std::uint8_t place : pixels.format.places) {
        const std::uint8_t value = pixels.row(y)[x * pixels.format.bytes + place];
        if (place >= pixels.format.bytes ||
            value >= (picture->palette.empty() ? 256 : picture->palette.size()))
          throw std::logic_error("a pixel has no colour");
      }
    }
  }
  if (std::ranges::count(visits, 1) != std::ssize(visits))
    throw std::logic_error("the bands do not cover the picture once");
}

std::vector<std::string> picture_seeds() {
  using namespace std::string_literals;
  const std::string palette = words_of(0, 0xFF, 0xFF00, 0xFF'0000);
  return {bmp_seed(3, 2, 1, 0, words_of(0, 0xFF'FFFF), words_of(0xA0, 0x40)),
          bmp_seed(3, -1, 8, 0, palette, words_of(0x01'0203)),
          bmp_seed(5, 3, 8, 1, palette, "\2\1\0\3\1\2\3\0\0\0\0\2\1\1\1\2\0\1"s),
          bmp_seed(7, 1, 4, 2, palette, "\3\x12\0\4\x01\x23\0\1"s),
          bmp_seed(2, 1, 16, 3, words_of(0xF800, 0x7E0, 0x1F), "abcd"),
          bmp_seed(1, 2, 24, 0, "", "abc def "),
          bmp_seed(1, 1, 32, 3, words_of(0x3FF0'0000, 0xF'FC00, 0x3FF), "abcd"),
          "BM" + words_of(0, 0, 32, 12, 0x1'0001, 0x1'0001) + "abcdef" + words_of(0x80),
          "P2\n# grey\n2 2\n15\n0 5\n10 15\n",
          "P3 1 1 1000 1 2 1000",
          "P5 2 1 65535\nabcd",
          "P6 1 1 200\nabc",
          testing::grey_jpeg(68),
          png_seed(16, 2, 0, ""),
          png_seed(2, 3, 1, "abcdef"),
          tiff_seed(16, 1, 1, "abcdefgh"),
          tiff_seed(4, 0, 32773, "\0a\0b\0c\0d"s)};
}

void fuzz_avi(std::string_view input, const testing::Scratch& folder) {
  const std::shared_ptr<const picture::FrameStore> store =
      picture::open_mjpeg_avi(folder.write("in.avi", input), {});
  if (store == nullptr) throw Error("not MJPEG in AVI");
  if (store->frames() > input.size()) throw std::logic_error("frames came from nothing");
  std::uint64_t frames = 0;
  picture::Packet packet;
  for (const auto reader = store->read_from(0); reader->read(packet); ++frames) {
    if (packet.frame != frames || !std::isfinite(store->time(frames).value_or(0)))
      throw std::logic_error("a frame has a wrong number or time");
  }
  if (frames != store->frames()) throw std::logic_error("the count of frames is wrong");
}

std::vector<std::string> avi_seeds() {
  using Index = testing::AviRecipe::Index;
  std::vector<std::string> seeds;
  for (const Index index : {Index::none, Index::relative, Index::absolute, Index::open_dml}) {
    const std::string frame = "\xFF\xD8\xFF frame";
    seeds.push_back(
        testing::AviRecipe{{frame, "", frame, frame}, index, 3, {}, index != Index::relative}.bytes());
  }
  return seeds;
}

void fuzz_timestamps(std::string_view input, const testing::Scratch& folder) {
  const std::vector<double> times = picture::read_timestamps(folder.write("times.txt", input));
  if (times.empty() || !std::ranges::is_sorted(times) || !std::isfinite(times.front()) ||
      !std::isfinite(times.back()))
    throw std::logic_error("the times are not finite and in order");
}

std::vector<std::string> timestamp_seeds() {
  return {"Seconds\r\n0\r\n0.5 # a comment\r\n1e1\r\n", "0\n0,5\n\"1,25\"\n", "frame;time_s\n0;0\n1;0,5\n"};
}

}  // namespace tracta::fuzz

#include "picture/io/picture_file.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/io/byte_reader.hpp"
#include "base/io/suffixes.hpp"
#include "picture/io/picture_formats.hpp"

namespace tracta::picture {
namespace {

using namespace std::string_view_literals;

struct PictureFormat {
  std::string_view name;
  std::string_view suffixes;
  /// Its possible first bytes, with blanks between them.
  std::string_view starts;
  std::unique_ptr<PictureReader> (*open)(PictureBytes);
};

constexpr std::array kPictureFormats{
    PictureFormat{"BMP", "bmp", "BM", open_bmp},
    PictureFormat{"PNG", "png", "\x89PNG", open_png},
    PictureFormat{"JPEG", "jpg jpeg jpe jfif", "\xFF\xD8", open_jpeg},
    PictureFormat{"TIFF", "tif tiff", "II*\0 MM\0* II+\0 MM\0+"sv, open_tiff},
    PictureFormat{"PGM or PPM", "pgm ppm pnm", "P2 P3 P5 P6", open_netpbm},
};

const PictureFormat* picture_format_of(std::string_view bytes) {
  const auto is_start = [&](std::string_view start) { return bytes.starts_with(start); };
  for (const PictureFormat& format : kPictureFormats) {
    if (std::ranges::any_of(words(format.starts), is_start)) return &format;
  }
  return nullptr;
}

}  // namespace

Error PictureBytes::unsupported(std::string_view feature) const {
  return file_error(path, fmt::format("{}, which Tracta does not read", feature),
                    "Save it as a grey or RGB PNG of 8 or 16 bits");
}

std::string_view PictureBytes::part(std::uint64_t offset, std::uint64_t count) const {
  if (offset > bytes.size() || count > bytes.size() - offset) throw early_end_error(path);
  return bytes.substr(offset, count);
}

void PictureBytes::release(std::string_view used) const {
  if (mapping == nullptr || used.empty()) return;
  // A fault maps the pages around it too, within a huge page, which brings back some that were released.
  constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
  const std::size_t before = std::min(reinterpret_cast<std::uintptr_t>(used.data()) % kHugePageBytes,
                                      static_cast<std::size_t>(used.data() - bytes.data()));
  madvise(const_cast<char*>(used.data()) - before, before + used.size(), MADV_DONTNEED);
}

void PictureReader::set_size(std::uint64_t columns, std::uint64_t rows) {
  if (columns == 0 || rows == 0) throw file_.damage("its header gives it no pixels");
  if (columns > kMaxPictureSide || rows > kMaxPictureSide || columns * rows > kMaxPicturePixels) {
    throw file_error(
        file_.path,
        fmt::format("its {} x {} pixels are over the limit of 2^24 a side or 2^40 in all", columns, rows),
        "Check that it is whole, or cut it into parts");
  }
  width = columns;
  height = rows;
}

std::size_t PictureReader::band_rows(std::size_t pixels) const {
  return std::min(std::max<std::size_t>(pixels / width, 1), height - rows_done_);
}

void PictureReader::check_indices(const PixelView& indices) const {
  if (palette.empty() || palette.size() >= 256) return;
  std::uint8_t highest = 0;
  for (std::size_t y = 0; y < indices.height; ++y) {
    const std::uint8_t* const row = indices.row(y);
#pragma omp simd reduction(max : highest)
    for (std::size_t x = 0; x < indices.width; ++x) highest = highest > row[x] ? highest : row[x];
  }
  if (highest >= palette.size())
    throw file_.damage(
        fmt::format("a pixel has index {}, in a palette of {} colours", highest, palette.size()));
}

void PictureReader::check_unpacked_size(std::uint64_t bytes, std::string_view what) const {
  if (bytes <= kMaxUnpackedPictureBytes) return;
  throw file_error(file_.path,
                   fmt::format("{} must be unpacked whole, and is over the limit of 2 GiB for that", what),
                   "Save it as a PNG that is not interlaced, or as a tiled TIFF");
}

std::vector<PaletteColour> grey_palette(unsigned bits) {
  std::vector<PaletteColour> palette(std::size_t{1} << bits);
  for (std::size_t i = 0; i < palette.size(); ++i)
    palette[i].fill(static_cast<std::uint8_t>(rescaled_sample(i, palette.size() - 1, 255)));
  return palette;
}

void unpack_samples(const std::uint8_t* packed, unsigned bits, std::span<std::uint8_t> samples) {
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i] = static_cast<std::uint8_t>(packed[i * bits / 8] << (i * bits % 8)) >> (8 - bits);
}

std::string samples_text(unsigned bits, std::string_view kind) {
  return fmt::format("{}-bit {}", bits, kind);
}

bool has_picture_extension(const Path& path) {
  return std::ranges::any_of(kPictureFormats,
                             [&](const PictureFormat& format) { return has_suffix(path, format.suffixes); });
}

bool starts_as_picture(std::string_view bytes) { return picture_format_of(bytes) != nullptr; }

std::unique_ptr<PictureReader> open_picture(const Path& path) {
  const std::size_t size = file_bytes(path);
  if (size == 0) throw damaged_file_error(path, "it is empty");
  const std::shared_ptr<const std::byte> mapping = map_file(path);
  return open_picture(PictureBytes{path, {reinterpret_cast<const char*>(mapping.get()), size}, mapping});
}

std::unique_ptr<PictureReader> open_picture(PictureBytes file) {
  if (const PictureFormat* format = picture_format_of(file.bytes)) return format->open(std::move(file));
  std::array<std::string_view, kPictureFormats.size()> names;
  std::ranges::transform(kPictureFormats, names.begin(), &PictureFormat::name);
  throw file_error(file.path, fmt::format("it is not a {} picture", fmt::join(names, ", ")),
                   "Save it in one of those formats");
}

}  // namespace tracta::picture

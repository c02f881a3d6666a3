// TIFF and BigTIFF through libtiff, from strips or tiles. Samples are taken as stored, since libtiff's own
// conversion to RGBA would round 16 bits and multiply by alpha.
#include <fmt/core.h>
#include <tiffio.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>

#include "base/core/text.hpp"
#include "picture/io/picture_formats.hpp"

namespace tracta::picture {
namespace {

constexpr unsigned kMaxTiffSamples = 16;
/// A tile may be larger than its picture, but a small file must not claim gigabytes so.
constexpr std::size_t kMaxSpareTilePixels = 2048 * 2048;

/// libtiff's handle on bytes in memory.
class TiffHandle {
 public:
  explicit TiffHandle(const PictureBytes& file) : file_(file) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    if (options == nullptr) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_warning, this);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMaxUnpackedPictureBytes);
    // "c" leaves the strips as they are stored.
    tiff_.reset(TIFFClientOpenExt(
        "TIFF", "rc", this, read_bytes, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, seek,
        [](thandle_t) { return 0; }, [](thandle_t self) { return toff_t{owner(self).file_.bytes.size()}; },
        map, [](thandle_t, void*, toff_t) {}, options.get()));
    if (tiff_ == nullptr) fail();
  }

  TIFF* get() const { return tiff_.get(); }

  template <class Number>
  Number field(std::uint32_t tag, Number fallback = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &fallback);
    return fallback;
  }

  /// Fills `bytes` from the start of a strip or a tile.
  void decode(std::uint32_t piece, std::span<std::uint8_t> bytes) {
    complaint_.clear();
    const auto read = TIFFIsTiled(get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    if (read(get(), piece, bytes.data(), std::ssize(bytes)) != std::ssize(bytes) || !complaint_.empty())
      fail();
  }

 private:
  static TiffHandle& owner(void* self) { return *static_cast<TiffHandle*>(self); }

  [[noreturn]] void fail() const {
    throw file_.damage(fmt::format("its TIFF data are damaged ({})", complaint_));
  }

  static int note_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                        va_list values) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    if (owner(self).complaint_.empty()) owner(self).complaint_ = text.data();
    return 1;
  }
  /// The JPEG and fax decoders only warn of damage.
  static int note_warning(TIFF* tiff, void* self, const char* module, const char* format, va_list values) {
    const std::string_view from = module != nullptr ? module : "";
    return from == "JPEGLib" || from.starts_with("Fax") ? note_error(tiff, self, module, format, values) : 1;
  }
  static tmsize_t read_bytes(thandle_t self, void* bytes, tmsize_t count) {
    TiffHandle& handle = owner(self);
    if (handle.next_ > handle.file_.bytes.size()) return 0;
    const std::size_t copied = handle.file_.bytes.copy(static_cast<char*>(bytes), count, handle.next_);
    handle.next_ += copied;
    return static_cast<tmsize_t>(copied);
  }
  static toff_t seek(thandle_t self, toff_t offset, int origin) {
    TiffHandle& handle = owner(self);
    return handle.next_ = offset + (origin == SEEK_SET   ? 0
                                    : origin == SEEK_CUR ? handle.next_
                                                         : handle.file_.bytes.size());
  }
  static int map(thandle_t self, void** start, toff_t* size) {
    *start = const_cast<char*>(owner(self).file_.bytes.data());
    *size = owner(self).file_.bytes.size();
    return 1;
  }

  const PictureBytes& file_;
  toff_t next_ = 0;
  std::string complaint_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

class TiffReader final : public PictureReader {
 public:
  explicit TiffReader(PictureBytes file)
      : PictureReader(std::move(file)),
        tiff_(file_),
        bits_(tiff_.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        channels_(tiff_.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        compression_(tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION)) {
    format = "TIFF";
    set_size(tiff_.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tiff_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
    check_samples();
    read_colours();
    read_layout();
    pages = std::max<std::size_t>(TIFFNumberOfDirectories(tiff_.get()), 1);
  }

  bool read(Band& band, std::size_t pixels) override {
    file_.release(band.file_bytes);
    if (rows_done_ == height) return false;
    band.left = left_;
    band.top = rows_done_;
    if (has_plain_strips_ && planes_ == 1 && bits_ >= 8) {
      take_in_place(band, pixels);
    } else {
      unpack(band, pixels);
    }
    left_ += band.pixels.width;
    if (left_ == width) {
      left_ = 0;
      rows_done_ += band.pixels.height;
    }
    return true;
  }

 private:
  void check_samples() const {
    const auto kind = tiff_.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    if (kind != SAMPLEFORMAT_UINT && kind != SAMPLEFORMAT_VOID)
      throw file_.unsupported(kind == SAMPLEFORMAT_INT ? "it has signed samples"
                                                       : "it has floating-point samples");
    const bool is_packed = channels_ == 1 && (bits_ == 1 || bits_ == 2 || bits_ == 4);
    if ((!is_packed && bits_ != 8 && bits_ != 16) || channels_ == 0 || channels_ > kMaxTiffSamples)
      throw file_.unsupported(
          fmt::format("each pixel has {} of {} bits", count_of(channels_, "sample"), bits_));
    if (TIFFIsCODECConfigured(compression_) == 0)
      throw file_.unsupported(fmt::format("it has TIFF compression {}", compression_));
  }

  void read_colours() {
    auto colours = tiff_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC,
                                              channels_ < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    const bool is_planar = tiff_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    if (colours == PHOTOMETRIC_YCBCR && compression_ == COMPRESSION_JPEG && !is_planar) {
      TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      colours = PHOTOMETRIC_RGB;
    }
    if (colours == PHOTOMETRIC_RGB && channels_ >= 3) {
      samples = samples_text(bits_, "RGB");
      is_colour_ = true;
    } else if (colours == PHOTOMETRIC_PALETTE && bits_ <= 8 && channels_ == 1) {
      samples = samples_text(bits_, "palette");
      read_palette();
    } else if ((colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE) && channels_ <= 2) {
      samples = samples_text(bits_, "grey");
      if (bits_ < 8 || colours == PHOTOMETRIC_MINISWHITE) palette = grey_palette(std::min(bits_, 8U));
      if (colours == PHOTOMETRIC_MINISWHITE) std::ranges::reverse(palette);
    } else {
      throw file_.unsupported(fmt::format(
          "its {} channels are neither grey nor RGB (photometric interpretation {})", channels_, colours));
    }
    if (is_planar) {
      planes_ = is_colour_ ? 3 : 1;
      channels_ = 1;
    }
  }

  void read_palette() {
    std::array<const std::uint16_t*, 3> map{};
    if (TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]) == 0)
      throw file_.damage("it has no palette");
    palette.resize(std::size_t{1} << bits_);
    // The format asks for 16 bits, but some writers store 8.
    const auto fits_a_byte = [&](const std::uint16_t* levels) {
      return *std::max_element(levels, levels + palette.size()) < 256;
    };
    const int shift = std::ranges::all_of(map, fits_a_byte) ? 0 : 8;
    for (std::size_t i = 0; i < palette.size(); ++i) {
      for (std::size_t colour = 0; colour < 3; ++colour)
        palette[i][colour] = static_cast<std::uint8_t>(map[colour][i] >> shift);
    }
  }

  void read_layout() {
    is_tiled_ = TIFFIsTiled(tiff_.get()) != 0;
    piece_width_ = is_tiled_ ? tiff_.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
    piece_height_ = is_tiled_
                        ? tiff_.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                        : std::min<std::size_t>(tiff_.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
    if (std::min(piece_width_, piece_height_) == 0 ||
        std::max(piece_width_, piece_height_) > kMaxPictureSide ||
        piece_width_ * piece_height_ > std::max(4 * width * height, kMaxSpareTilePixels))
      throw file_.damage("its strips or tiles have an impossible size");
    has_plain_strips_ = compression_ == COMPRESSION_NONE && !is_tiled_ &&
                        tiff_.field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
    if (!has_plain_strips_)
      check_unpacked_size(piece_height_ * row_bytes() * planes_, "a strip or a tile of it");
  }

  std::size_t row_bytes() const { return (piece_width_ * channels_ * bits_ + 7) / 8; }

  PixelFormat stored_format(bool big_endian) const {
    return PixelFormat::of_samples(channels_, (bits_ + 7) / 8, big_endian);
  }

  /// The strip or the tile that holds this row at the next column.
  std::uint32_t piece_at(std::size_t row, std::uint16_t plane) const {
    const auto x = static_cast<std::uint32_t>(left_);
    const auto y = static_cast<std::uint32_t>(row);
    return is_tiled_ ? TIFFComputeTile(tiff_.get(), x, y, 0, plane) : TIFFComputeStrip(tiff_.get(), y, plane);
  }

  /// Up to `most` rows of plain strips, as many as follow each other in the file.
  std::string_view plain_rows(std::size_t top, std::size_t most, std::uint16_t plane) const {
    const std::uint64_t strip_start = TIFFGetStrileOffset(tiff_.get(), piece_at(top, plane));
    if (strip_start == 0 || strip_start > file_.bytes.size()) throw file_.damage("a strip of it is missing");
    const std::uint64_t start = strip_start + top % piece_height_ * row_bytes();
    std::size_t rows = piece_height_ - top % piece_height_;
    while (rows < most &&
           TIFFGetStrileOffset(tiff_.get(), piece_at(top + rows, plane)) == start + rows * row_bytes())
      rows += piece_height_;
    return file_.part(start, std::min(rows, most) * row_bytes());
  }

  void take_in_place(Band& band, std::size_t pixels) const {
    band.file_bytes = plain_rows(rows_done_, band_rows(pixels), 0);
    band.pixels = {unsigned_bytes(band.file_bytes), width, band.file_bytes.size() / row_bytes(),
                   static_cast<std::ptrdiff_t>(row_bytes()),
                   stored_format(TIFFIsBigEndian(tiff_.get()) != 0)};
  }

  /// Fills `bytes` with a plane's next rows. Only plain strips may be left halfway.
  void read_plane(std::uint16_t plane, std::span<std::uint8_t> bytes) {
    std::size_t first = file_.bytes.size();
    std::size_t end = 0;
    for (std::size_t top = rows_done_; !bytes.empty();) {
      std::string_view stored;
      std::size_t count = std::min(bytes.size(), piece_height_ * row_bytes());
      if (has_plain_strips_) {
        stored = plain_rows(top, bytes.size() / row_bytes(), plane);
        count = stored.copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
      } else {
        const std::uint32_t piece = piece_at(top, plane);
        tiff_.decode(piece, bytes.first(count));
        stored = file_.bytes.substr(std::min(TIFFGetStrileOffset(tiff_.get(), piece), file_.bytes.size()),
                                    TIFFGetStrileByteCount(tiff_.get(), piece));
      }
      const auto start = static_cast<std::size_t>(stored.data() - file_.bytes.data());
      first = std::min(first, start);
      end = std::max(end, start + stored.size());
      top += count / row_bytes();
      bytes = bytes.subspan(count);
    }
    file_.release(file_.bytes.substr(first, end - first));
  }

  void unpack(Band& band, std::size_t pixels) {
    const std::size_t columns = std::min(piece_width_, width - left_);
    const std::size_t pieces = is_tiled_ ? 1 : std::max<std::size_t>(pixels / width / piece_height_, 1);
    const std::size_t rows =
        has_plain_strips_ ? band_rows(pixels) : std::min(pieces * piece_height_, height - rows_done_);
    const PixelFormat decoded = stored_format(has_plain_strips_ && TIFFIsBigEndian(tiff_.get()) != 0);
    band.file_bytes = {};
    if (planes_ == 1 && bits_ >= 8) {
      band.allocate(columns, rows, row_bytes(), decoded);
      return read_plane(0, band.storage);
    }
    std::uint8_t* const levels =
        band.allocate(columns, rows, columns * planes_, PixelFormat::of_samples(planes_, 1, false));
    plane_.resize(rows * row_bytes());
    for (std::uint16_t plane = 0; plane < planes_; ++plane) {
      read_plane(plane, plane_);
      for (std::size_t y = 0; y < rows; ++y) {
        const std::uint8_t* const from = &plane_[y * row_bytes()] + decoded.places[0];
        std::uint8_t* const to = levels + y * columns * planes_ + plane;
        if (bits_ < 8) unpack_samples(from, bits_, {to, columns});
        for (std::size_t x = 0; x < columns && bits_ >= 8; ++x) to[x * planes_] = from[x * decoded.bytes];
      }
    }
  }

  TiffHandle tiff_;
  unsigned bits_;
  /// In each plane.
  unsigned channels_;
  std::uint16_t compression_;
  std::uint16_t planes_ = 1;
  bool is_colour_ = false;
  bool is_tiled_ = false;
  /// Any row can be read where it lies.
  bool has_plain_strips_ = false;
  std::size_t piece_width_ = 0;
  std::size_t piece_height_ = 0;
  std::size_t left_ = 0;
  std::vector<std::uint8_t> plane_;
};

}  // namespace

std::unique_ptr<PictureReader> open_tiff(PictureBytes file) {
  return std::make_unique<TiffReader>(std::move(file));
}

}  // namespace tracta::picture

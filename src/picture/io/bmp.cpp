// Windows and OS/2 bitmaps. Rows are padded to 4 bytes, and stored from the bottom unless the height is
// negative.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "base/io/byte_order.hpp"
#include "picture/io/picture_formats.hpp"

namespace tracta::picture {
namespace {

constexpr std::size_t kBmpFileHeaderBytes = 14;
constexpr std::uint32_t kBmpCoreHeaderBytes = 12;
constexpr std::uint32_t kBmpInfoHeaderBytes = 40;
/// A few bytes of run-length code can leave out any number of pixels, which would take long to count.
constexpr std::size_t kMaxRunLengthPixels = std::size_t{1} << 32;

enum class BmpCompression : std::uint32_t { none = 0, rle8 = 1, rle4 = 2, masks = 3, masks_with_alpha = 6 };

/// One colour's bits within a pixel of 16 or 32.
class BmpMask {
 public:
  explicit BmpMask(std::uint32_t mask = 0)
      : shift_(mask == 0 ? 0 : std::countr_zero(mask)), most_(mask >> shift_) {
    const int excess = std::max(0, std::popcount(most_) - 8);
    is_contiguous_ = (most_ & (most_ + 1)) == 0;
    is_whole_byte_ = most_ == 255 && shift_ % 8 == 0;
    // Like a 16-bit sample, a field of over 8 bits counts by its high byte.
    shift_ += excess;
    most_ >>= excess;
    for (std::uint32_t value = 1; value <= std::min(most_, 255U); ++value)
      levels_[value] = static_cast<std::uint8_t>(rescaled_sample(value, most_, 255));
  }

  bool is_contiguous() const { return is_contiguous_; }
  bool is_whole_byte() const { return is_whole_byte_; }
  std::uint8_t byte() const { return static_cast<std::uint8_t>(shift_ / 8); }
  std::uint8_t level(std::uint32_t pixel) const { return levels_[(pixel >> shift_) & most_]; }

 private:
  int shift_;
  std::uint32_t most_;
  bool is_contiguous_ = true;
  bool is_whole_byte_ = false;
  std::array<std::uint8_t, 256> levels_{};
};

/// Decodes RLE8 or RLE4 a row at a time. Pixels that the code passes over get index 0.
class BmpRuns {
 public:
  BmpRuns(const PictureBytes& file, std::size_t start, unsigned bits)
      : file_(file), next_(start), bits_(bits) {}

  void read_row(std::span<std::uint8_t> row, bool is_last) {
    std::ranges::fill(row, 0);
    if (rows_to_skip_ > 0) --rows_to_skip_;
    // Some writers end with the last pixel.
    while (rows_to_skip_ == 0 && !(is_last && x_ >= row.size())) {
      const std::uint8_t* const code = take(2);
      if (code[0] > 0) {
        repeat(code[1], advance(row, code[0]));
      } else if (code[1] == kEndOfRow) {
        rows_to_skip_ = 1;
        x_ = 0;
      } else if (code[1] == kEndOfPicture) {
        rows_to_skip_ = SIZE_MAX;
      } else if (code[1] == kJump) {
        const std::uint8_t* const jump = take(2);
        advance(row, jump[0]);
        rows_to_skip_ = jump[1];
      } else {
        const std::uint8_t* const literal = take((code[1] * bits_ + 15) / 16 * 2);
        unpack_samples(literal, bits_, advance(row, code[1]));
      }
    }
  }

 private:
  static constexpr std::uint8_t kEndOfRow = 0;
  static constexpr std::uint8_t kEndOfPicture = 1;
  static constexpr std::uint8_t kJump = 2;

  const std::uint8_t* take(std::size_t count) {
    next_ += count;
    return unsigned_bytes(file_.part(next_ - count, count));
  }

  /// Some writers encode a row's padding too, so a run may pass the end by that much.
  std::span<std::uint8_t> advance(std::span<std::uint8_t> row, std::size_t count) {
    const std::size_t first = std::min(x_, row.size());
    x_ += count;
    if (x_ >= row.size() + 32 / bits_) throw file_.damage("a run of pixels passes the end of its row");
    return row.subspan(first, std::min(count, row.size() - first));
  }

  void repeat(std::uint8_t value, std::span<std::uint8_t> run) const {
    if (bits_ == 8) return std::fill(run.begin(), run.end(), value);
    for (std::size_t i = 0; i < run.size(); ++i) run[i] = i % 2 == 0 ? value >> 4 : value & 15;
  }

  const PictureBytes& file_;
  std::size_t next_;
  unsigned bits_;
  std::size_t x_ = 0;
  std::size_t rows_to_skip_ = 0;
};

class BmpReader final : public PictureReader {
 public:
  explicit BmpReader(PictureBytes file)
      : PictureReader(std::move(file)),
        pixel_start_(field<std::uint32_t>(10)),
        header_bytes_(field<std::uint32_t>(14)) {
    format = "BMP";
    read_size_and_bits();
    // An OS/2 header may end before these fields.
    const bool is_long = header_bytes_ >= kBmpInfoHeaderBytes;
    const auto compression = is_long ? field<BmpCompression>(30) : BmpCompression::none;
    if (pixel_start_ < kBmpFileHeaderBytes + header_bytes_)
      throw file_.damage("its pixels start in its header");
    if (bits_ <= 8) read_palette(is_long ? field<std::uint32_t>(46) : 0);
    samples = samples_text(bits_, bits_ <= 8 ? "palette" : "RGB");

    const bool has_masks =
        (compression == BmpCompression::masks || compression == BmpCompression::masks_with_alpha) &&
        (bits_ == 16 || bits_ == 32);
    if ((compression == BmpCompression::rle8 && bits_ == 8) ||
        (compression == BmpCompression::rle4 && bits_ == 4)) {
      if (width * height > kMaxRunLengthPixels)
        throw file_.unsupported("it is run-length coded with over 2^32 pixels");
      runs_.emplace(file_, pixel_start_, bits_);
    } else if (has_masks || compression == BmpCompression::none) {
      file_.part(pixel_start_, stored_bytes(height));
      if (bits_ > 8) read_masks(has_masks);
    } else {
      throw file_.unsupported(fmt::format("it has compression {} at {} bits a pixel",
                                          static_cast<std::uint32_t>(compression), bits_));
    }
  }

  bool read(Band& band, std::size_t pixels) override {
    file_.release(band.file_bytes);
    const std::size_t rows = band_rows(pixels);
    if (rows == 0) return false;
    if (runs_) {
      std::uint8_t* const indices = band.allocate(width, rows, width, PixelFormat::grey());
      for (std::size_t y = 0; y < rows; ++y)
        runs_->read_row({indices + y * width, width}, rows_done_ + y + 1 == height);
    } else {
      read_plain_rows(band, rows);
    }
    check_indices(band.pixels);
    band.top = is_top_down_ ? rows_done_ : height - rows_done_ - rows;
    if (!is_top_down_) {
      band.pixels.top_row = band.pixels.row(rows - 1);
      band.pixels.row_stride *= -1;
    }
    rows_done_ += rows;
    return true;
  }

 private:
  template <class Number>
  Number field(std::size_t offset) const {
    return load_number<Number>(&file_.part(offset, sizeof(Number))[0]);
  }
  std::size_t row_bytes() const { return (width * bits_ + 31) / 32 * 4; }
  /// Without the last row's padding, which some writers leave out.
  std::size_t stored_bytes(std::size_t rows) const {
    return (rows - 1) * row_bytes() + (width * bits_ + 7) / 8;
  }

  void read_size_and_bits() {
    constexpr std::array kHeaderSizes{12U, 16U, 40U, 52U, 56U, 64U, 108U, 124U};
    if (std::ranges::count(kHeaderSizes, header_bytes_) == 0)
      throw file_.damage(fmt::format("its header claims {} bytes, as no BMP's does", header_bytes_));
    if (header_bytes_ == kBmpCoreHeaderBytes) {
      set_size(field<std::uint16_t>(18), field<std::uint16_t>(20));
      bits_ = field<std::uint16_t>(24);
    } else {
      const std::int64_t rows = field<std::int32_t>(22);
      set_size(std::max(0, field<std::int32_t>(18)), std::abs(rows));
      is_top_down_ = rows < 0;
      bits_ = field<std::uint16_t>(28);
    }
    if (bits_ != 24 && (bits_ > 32 || !std::has_single_bit(bits_)))
      throw file_.unsupported(fmt::format("it has {} bits a pixel", bits_));
  }

  void read_palette(std::size_t claimed) {
    const std::size_t start = kBmpFileHeaderBytes + header_bytes_;
    const std::size_t entry_bytes = header_bytes_ == kBmpCoreHeaderBytes ? 3 : 4;
    palette.resize(std::min(
        {claimed > 0 ? claimed : SIZE_MAX, std::size_t{1} << bits_, (pixel_start_ - start) / entry_bytes}));
    if (palette.empty()) throw file_.damage("it has no palette");
    for (std::size_t i = 0; i < palette.size(); ++i) {
      const std::uint8_t* const entry = unsigned_bytes(file_.part(start + i * entry_bytes, 3));
      palette[i] = {entry[2], entry[1], entry[0]};
    }
  }

  /// The masks lie at one place whether the header holds them or they follow it. A header's masks mean
  /// nothing unless the compression says so.
  void read_masks(bool has_masks) {
    const unsigned plain_bits = bits_ == 16 ? 5 : 8;
    for (std::size_t colour = 0; colour < 3; ++colour) {
      masks_[colour] = BmpMask(has_masks ? field<std::uint32_t>(54 + 4 * colour)
                                         : ((1U << plain_bits) - 1) << (plain_bits * (2 - colour)));
      if (!masks_[colour].is_contiguous()) throw file_.damage("a colour's mask has a gap");
    }
  }

  void read_plain_rows(Band& band, std::size_t rows) const {
    band.file_bytes = file_.part(pixel_start_ + rows_done_ * row_bytes(), stored_bytes(rows));
    PixelView stored{unsigned_bytes(band.file_bytes), width, rows, static_cast<std::ptrdiff_t>(row_bytes())};
    if (bits_ > 16) stored.format = {bits_ / 8, {masks_[0].byte(), masks_[1].byte(), masks_[2].byte()}};
    if (bits_ == 8 ||
        (bits_ > 16 && std::ranges::all_of(masks_, &BmpMask::is_whole_byte) && !stored.format.is_grey())) {
      band.pixels = stored;
    } else if (bits_ < 8) {
      std::uint8_t* const indices = band.allocate(width, rows, width, PixelFormat::grey());
      for (std::size_t y = 0; y < rows; ++y)
        unpack_samples(stored.row(y), bits_, {indices + y * width, width});
    } else {
      std::uint8_t* level = band.allocate(width, rows, 3 * width, PixelFormat::of_samples(3, 1, false));
      for (std::size_t y = 0; y < rows; ++y) {
        const char* const row = reinterpret_cast<const char*>(stored.row(y));
        for (std::size_t x = 0; x < width; ++x) {
          const std::uint32_t pixel =
              bits_ == 16 ? load_number<std::uint16_t>(row + 2 * x) : load_number<std::uint32_t>(row + 4 * x);
          for (const BmpMask& mask : masks_) *level++ = mask.level(pixel);
        }
      }
    }
  }

  std::size_t pixel_start_;
  std::uint32_t header_bytes_;
  unsigned bits_ = 0;
  bool is_top_down_ = false;
  std::array<BmpMask, 3> masks_{BmpMask(), BmpMask(), BmpMask()};
  std::optional<BmpRuns> runs_;
};

}  // namespace

std::unique_ptr<PictureReader> open_bmp(PictureBytes file) {
  return std::make_unique<BmpReader>(std::move(file));
}

}  // namespace tracta::picture

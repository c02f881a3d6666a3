// PGM and PPM, as bytes (P5, P6) or as text (P2, P3). The header's largest value stands for white.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/byte_reader.hpp"
#include "picture/io/picture_formats.hpp"

namespace tracta::picture {
namespace {

class NetpbmReader final : public PictureReader {
 public:
  explicit NetpbmReader(PictureBytes file)
      : PictureReader(std::move(file)),
        is_text_(file_.bytes[1] <= '3'),
        channels_(file_.bytes[1] == '3' || file_.bytes[1] == '6' ? 3 : 1) {
    const std::uint64_t columns = take_number();
    set_size(columns, take_number());
    white_ = take_number();
    if (white_ == 0 || white_ > 65535) throw file_.damage("its largest value is not from 1 to 65535");
    sample_bytes_ = white_ > 255 ? 2 : 1;
    format = channels_ == 3 ? "PPM" : "PGM";
    samples = samples_text(8 * sample_bytes_, channels_ == 3 ? "RGB" : "grey");
    if (!is_text_) pass_last_blank();
    file_.part(next_, width * height * channels_ * (is_text_ ? 2 : sample_bytes_));
  }

  bool read(Band& band, std::size_t pixels) override {
    file_.release(band.file_bytes);
    const std::size_t rows = band_rows(pixels);
    if (rows == 0) return false;
    const std::size_t start = next_;
    if (!is_text_ && (white_ == 255 || white_ == 65535)) {
      const auto stored = PixelFormat::of_samples(channels_, sample_bytes_, true);
      band.pixels = {unsigned_bytes(file_.bytes) + next_, width, rows,
                     static_cast<std::ptrdiff_t>(width * stored.bytes), stored};
      next_ += rows * width * stored.bytes;
    } else {
      band.allocate(width, rows, width * channels_, PixelFormat::of_samples(channels_, 1, true));
      if (levels_.empty()) tabulate_levels();
      for (std::uint8_t& level : band.storage) level = levels_[take_sample()];
    }
    band.file_bytes = file_.bytes.substr(start, next_ - start);
    band.top = rows_done_;
    rows_done_ += rows;
    return true;
  }

 private:
  /// Of the place that reading has reached.
  Error damage_here(std::string_view cause) const {
    const std::string_view before = file_.bytes.substr(0, next_);
    return file_.damage(fmt::format("line {}: {}", std::ranges::count(before, '\n') + 1, cause));
  }

  void pass_comment() { next_ = std::min(file_.bytes.find_first_of("\r\n", next_), file_.bytes.size()); }

  std::uint64_t take_number() {
    const std::string_view bytes = file_.bytes;
    while ((next_ = bytes.find_first_not_of(kBlanks, next_)) != std::string_view::npos && bytes[next_] == '#')
      pass_comment();
    if (next_ == std::string_view::npos) throw early_end_error(file_.path);
    const std::string_view word = bytes.substr(next_, bytes.find_first_of(" \t\r\n\v\f#", next_) - next_);
    std::uint64_t number = 0;
    const auto [end, failure] = std::from_chars(word.begin(), word.end(), number);
    if (failure != std::errc() || end != word.end())
      throw damage_here(excerpt(word) + " is not a whole number");
    next_ += word.size();
    return number;
  }

  /// One blank parts the header from the pixels, or CRLF where the file's size shows that it does.
  void pass_last_blank() {
    if (file_.part(next_, 1) == "#") pass_comment();
    const std::string_view rest = file_.bytes.substr(next_);
    next_ +=
        rest.starts_with("\r\n") && rest.size() == 2 + width * height * channels_ * sample_bytes_ ? 2 : 1;
  }

  void tabulate_levels() {
    for (std::uint64_t value = 0; value <= white_; ++value) {
      levels_.push_back(static_cast<std::uint8_t>(sample_bytes_ == 1
                                                      ? rescaled_sample(value, white_, 255)
                                                      : rescaled_sample(value, white_, 65535) >> 8));
    }
  }

  std::uint64_t take_sample() {
    std::uint64_t value = 0;
    if (is_text_) {
      value = take_number();
    } else {
      const char* const stored = file_.bytes.data() + next_;
      value =
          sample_bytes_ == 1 ? load_number<std::uint8_t>(stored) : load_number<std::uint16_t>(stored, true);
      next_ += sample_bytes_;
    }
    if (value <= white_) return value;
    const std::string cause =
        fmt::format("a sample of {} is over the header's largest value, {}", value, white_);
    throw is_text_ ? damage_here(cause) : file_.damage(cause);
  }

  bool is_text_;
  unsigned channels_;
  unsigned sample_bytes_ = 1;
  std::uint64_t white_ = 0;
  std::vector<std::uint8_t> levels_;
  std::size_t next_ = 2;
};

}  // namespace

std::unique_ptr<PictureReader> open_netpbm(PictureBytes file) {
  return std::make_unique<NetpbmReader>(std::move(file));
}

}  // namespace tracta::picture

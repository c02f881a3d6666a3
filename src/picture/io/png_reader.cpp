// PNG through libpng. Samples are taken as stored: gamma, profiles and transparency change nothing.
#include <fmt/core.h>
#include <png.h>

#include "base/core/memory.hpp"
#include "picture/io/picture_formats.hpp"

namespace tracta::picture {
namespace {

class PngReader final : public PictureReader {
 public:
  explicit PngReader(PictureBytes file) : PictureReader(std::move(file)) {
    format = "PNG";
    png_struct* const png = handles_.png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, on_warning);
    png_info* const info = handles_.info = png_create_info_struct(png);
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, this, supply);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png, info);
    set_size(png_get_image_width(png, info), png_get_image_height(png, info));
    read_colours();
    png_set_packing(png);
    passes_ = png_set_interlace_handling(png);
    if (passes_ > 1) check_unpacked_size(row_bytes() * height, "an interlaced picture");
  }

  bool read(Band& band, std::size_t pixels) override {
    file_.release(band.file_bytes);
    const std::size_t rows = band_rows(pixels);
    if (rows == 0) return false;
    const std::size_t start = next_;
    if (passes_ == 1) {
      read_rows(band.allocate(width, rows, row_bytes(), stored_), rows);
    } else {
      if (whole_ == nullptr) whole_ = allocate_zeroed<std::uint8_t>(row_bytes() * height);
      for (int pass = 0; pass < passes_ && rows_done_ == 0; ++pass) read_rows(whole_.get(), height);
      band.pixels = {whole_.get() + rows_done_ * row_bytes(), width, rows,
                     static_cast<std::ptrdiff_t>(row_bytes()), stored_};
    }
    check_indices(band.pixels);
    band.file_bytes = file_.bytes.substr(start, next_ - start);
    band.top = rows_done_;
    rows_done_ += rows;
    return true;
  }

 private:
  struct Handles {
    ~Handles() { png_destroy_read_struct(&png, &info, nullptr); }

    png_struct* png = nullptr;
    png_info* info = nullptr;
  };

  static void fail(png_struct* png, const char* cause) {
    throw static_cast<PngReader*>(png_get_error_ptr(png))
        ->file_.damage(fmt::format("its PNG data are damaged ({})", cause));
  }
  /// libpng only warns of a wrong checksum that it meets after the last row.
  static void on_warning(png_struct* png, const char* cause) {
    if (std::string_view(cause).ends_with("incorrect data check")) fail(png, cause);
  }
  static void supply(png_struct* png, png_byte* bytes, std::size_t count) {
    auto& reader = *static_cast<PngReader*>(png_get_io_ptr(png));
    reader.file_.part(reader.next_, count).copy(reinterpret_cast<char*>(bytes), count);
    reader.next_ += count;
  }

  std::size_t row_bytes() const { return width * stored_.bytes; }

  void read_colours() {
    const auto& [png, info] = handles_;
    const unsigned bits = png_get_bit_depth(png, info);
    const unsigned channels = png_get_channels(png, info);
    stored_ = PixelFormat::of_samples(channels, (bits + 7) / 8, true);
    constexpr std::array kKinds{"grey", "grey with alpha", "RGB", "RGB with alpha"};
    samples = samples_text(bits, kKinds.at(channels - 1));
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
      png_color* colours = nullptr;
      int count = 0;
      png_get_PLTE(png, info, &colours, &count);
      for (const png_color& colour : std::span(colours, count))
        palette.push_back({colour.red, colour.green, colour.blue});
      if (palette.empty()) throw file_.damage("it has no palette");
      samples = samples_text(bits, "palette");
    } else if (bits < 8) {
      palette = grey_palette(bits);
    }
  }

  void read_rows(std::uint8_t* first, std::size_t rows) const {
    for (std::size_t y = 0; y < rows; ++y) png_read_row(handles_.png, first + y * row_bytes(), nullptr);
  }

  Handles handles_;
  PixelFormat stored_;
  int passes_ = 1;
  std::shared_ptr<std::uint8_t[]> whole_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<PictureReader> open_png(PictureBytes file) {
  return std::make_unique<PngReader>(std::move(file));
}

}  // namespace tracta::picture

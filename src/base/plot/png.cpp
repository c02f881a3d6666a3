#include "base/plot/png.hpp"

#include <png.h>
#include <zlib.h>

#include <new>

#include "tracta/error.hpp"

namespace tracta::plot {
namespace {

static_assert(sizeof(Colour) == 3, "libpng reads rows of colours as bytes");

struct PngWriter {
  PngWriter() {
    if (info == nullptr) throw std::bad_alloc();
  }
  ~PngWriter() { png_destroy_write_struct(&png, &info); }
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;

  static void fail(png_structp /*png*/, const char* cause) {
    throw Error(std::string("cannot encode a picture: ") + cause + ".");
  }
  static void append(png_structp png, png_bytep bytes, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), count);
  }

  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, nullptr);
  png_infop info = png_create_info_struct(png);
};

}  // namespace

std::string encode_png(const Canvas& canvas) {
  std::string bytes;
  const PngWriter writer;
  png_set_write_fn(writer.png, &bytes, PngWriter::append, [](png_structp) {});
  png_set_IHDR(writer.png, writer.info, canvas.width(), canvas.height(), 8, PNG_COLOR_TYPE_RGB,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // On these pictures one filter and runs of equal bytes are several times quicker than libpng's
  // defaults, for files that are little larger.
  png_set_filter(writer.png, 0, PNG_FILTER_UP);
  png_set_compression_strategy(writer.png, Z_RLE);
  png_write_info(writer.png, writer.info);
  for (int y = 0; y < canvas.height(); ++y) {
    png_write_row(writer.png, reinterpret_cast<png_const_bytep>(canvas.row(y).data()));
  }
  png_write_end(writer.png, nullptr);
  return bytes;
}

}  // namespace tracta::plot

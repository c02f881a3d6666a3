#include "picture/io/jpeg.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/io/byte_reader.hpp"
#include "picture/io/picture_formats.hpp"
#include "picture/pixels/frame.hpp"

namespace tracta::picture {
namespace {

/// Each scan of a progressive file goes over the whole picture. Encoders write about ten.
constexpr int kMaxJpegScans = 500;
/// libjpeg-turbo takes its fast Huffman path only while 512 bytes are left for each of up to 10 blocks, which
/// in a small frame would leave much to the slow path. It reads nothing past the end marker.
constexpr std::size_t kJpegFastPathBytes = 512 * D_MAX_BLOCKS_IN_MCU;
constexpr int kFewJpegBytes = 8;
constexpr int kJpegQuality = 90;

std::string jpeg_message(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> text{};
  codec->err->format_message(codec, text.data());
  return text.data();
}

/// Make one for each picture. libjpeg keeps a picture's tables for the next, and MJPEG frames that leave
/// theirs out would then depend on which frame a thread had before.
class JpegDecompressor {
 public:
  /// `padded` is the file's bytes, and perhaps an end marker and more after them.
  JpegDecompressor(const PictureBytes& file, std::string_view padded) : file_(file), padded_(padded) {
    codec_.err = jpeg_std_error(&errors_);
    errors_.error_exit = [](j_common_ptr codec) { owner(codec).fail(); };
    errors_.emit_message = [](j_common_ptr codec, int level) {
      if (level < 0 && owner(codec).warning_is_damage()) owner(codec).fail();
    };
    codec_.client_data = this;
    jpeg_create_decompress(&codec_);
    monitor_.progress_monitor = [](j_common_ptr codec) {
      const JpegDecompressor& self = owner(codec);
      if (self.codec_.input_scan_number > kMaxJpegScans)
        throw self.file_.unsupported("it has over 500 scans");
    };
    codec_.progress = &monitor_;
  }
  ~JpegDecompressor() { jpeg_destroy_decompress(&codec_); }
  JpegDecompressor(const JpegDecompressor&) = delete;
  JpegDecompressor& operator=(const JpegDecompressor&) = delete;

  const jpeg_decompress_struct& read_header() {
    jpeg_mem_src(&codec_, unsigned_bytes(padded_), padded_.size());
    jpeg_read_header(&codec_, TRUE);
    if (codec_.num_components != 1 && codec_.num_components != 3)
      throw file_.unsupported("it is a CMYK JPEG");
    has_many_scans_ = jpeg_has_multiple_scans(&codec_) != FALSE;
    return codec_;
  }

  /// Its coefficients are then held whole.
  bool has_many_scans() const { return has_many_scans_; }

  void start(J_COLOR_SPACE output) {
    codec_.out_color_space = output;
    jpeg_start_decompress(&codec_);
    // All the scans have now been read, and nothing else would show that the last ones are missing.
    if (has_many_scans_ && lacks_end_marker()) throw early_end_error(file_.path);
  }

  void read_rows(std::uint8_t* first, std::size_t row_bytes, std::size_t rows) {
    std::array<JSAMPROW, 16> starts{};
    for (std::size_t done = 0; done < rows;) {
      const std::size_t count = std::min(starts.size(), rows - done);
      for (std::size_t i = 0; i < count; ++i) starts[i] = first + (done + i) * row_bytes;
      done += jpeg_read_scanlines(&codec_, starts.data(), static_cast<JDIMENSION>(count));
    }
    if (codec_.output_scanline < codec_.output_height) return;
    jpeg_finish_decompress(&codec_);
    // Zeros are valid codes, so a tail that was never written decodes without a complaint.
    if (lacks_end_marker() && file_.bytes.ends_with(std::string(kFewJpegBytes, '\0')))
      throw file_.damage("it ends in zeros, with no end marker");
  }

 private:
  static JpegDecompressor& owner(j_common_ptr codec) {
    return *static_cast<JpegDecompressor*>(codec->client_data);
  }

  std::size_t bytes_read() const { return padded_.size() - codec_.src->bytes_in_buffer; }
  bool lacks_end_marker() const { return met_end_ || bytes_read() > file_.bytes.size(); }

  [[noreturn]] void fail() {
    if (met_end_) throw early_end_error(file_.path);
    throw file_.damage(
        fmt::format("it cannot be decoded ({})", jpeg_message(reinterpret_cast<j_common_ptr>(&codec_))));
  }

  /// libjpeg goes on past damage with invented pixels, and only warns.
  bool warning_is_damage() {
    switch (errors_.msg_code) {
      case JWRN_JPEG_EOF:
        // If more than the end marker is missing, another warning follows.
        met_end_ = true;
        return false;
      case JWRN_EXTRANEOUS_DATA:
        return codec_.input_scan_number > 0 && !met_end_ && !is_padding(errors_.msg_parm.i[0]);
      case JWRN_ADOBE_XFORM:
      case JWRN_JFIF_MAJOR:
      case JWRN_NOT_SEQUENTIAL:
        return false;
      default:
        return true;
    }
  }

  /// Cameras leave a few bytes, or zeros, before a marker. More is left by a decoder that lost its step.
  bool is_padding(int count) const {
    return count <= kFewJpegBytes ||
           padded_.substr(bytes_read() - kFewJpegBytes, kFewJpegBytes).find_first_not_of('\0') ==
               std::string_view::npos;
  }

  const PictureBytes& file_;
  std::string_view padded_;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr monitor_{};
  jpeg_decompress_struct codec_{};
  bool has_many_scans_ = false;
  bool met_end_ = false;
};

class JpegReader final : public PictureReader {
 public:
  explicit JpegReader(PictureBytes file) : PictureReader(std::move(file)), decompressor_(file_, file_.bytes) {
    const jpeg_decompress_struct& header = decompressor_.read_header();
    set_size(header.image_width, header.image_height);
    is_grey_ = header.num_components == 1;
    if (decompressor_.has_many_scans())
      check_unpacked_size(width * height * header.num_components * sizeof(JCOEF), "a progressive picture");
    format = "JPEG";
    samples = samples_text(8, is_grey_ ? "grey" : "RGB");
  }

  bool read(Band& band, std::size_t pixels) override {
    const std::size_t rows = band_rows(pixels);
    if (rows == 0) return false;
    if (rows_done_ == 0) decompressor_.start(is_grey_ ? JCS_GRAYSCALE : JCS_RGB);
    const auto decoded = PixelFormat::of_samples(is_grey_ ? 1 : 3, 1, false);
    decompressor_.read_rows(band.allocate(width, rows, width * decoded.bytes, decoded), width * decoded.bytes,
                            rows);
    band.top = rows_done_;
    rows_done_ += rows;
    return true;
  }

 private:
  JpegDecompressor decompressor_;
  bool is_grey_ = false;
};

struct JpegCompressor {
  JpegCompressor() {
    codec.err = jpeg_std_error(&errors);
    errors.error_exit = [](j_common_ptr failed) {
      throw Error("cannot encode a frame: " + jpeg_message(failed) + ".");
    };
    jpeg_create_compress(&codec);
  }
  ~JpegCompressor() {
    jpeg_destroy_compress(&codec);
    std::free(bytes);
  }
  JpegCompressor(const JpegCompressor&) = delete;
  JpegCompressor& operator=(const JpegCompressor&) = delete;

  jpeg_error_mgr errors{};
  jpeg_compress_struct codec{};
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
};

}  // namespace

std::unique_ptr<PictureReader> open_jpeg(PictureBytes file) {
  return std::make_unique<JpegReader>(std::move(file));
}

Frame decode_jpeg_frame(std::string_view bytes, std::string& scratch, std::vector<std::uint8_t>& rgbx) {
  scratch.assign(bytes).append("\xFF\xD9").append(kJpegFastPathBytes, '\0');
  const PictureBytes file{.bytes = bytes};
  JpegDecompressor decompressor(file, scratch);
  const jpeg_decompress_struct& header = decompressor.read_header();
  const std::size_t width = header.image_width;
  const std::size_t height = header.image_height;
  if (width * height > kMaxFramePixels) throw file.damage("it is too large for a frame");
  rgbx.resize(4 * width * height);
  decompressor.start(JCS_EXT_RGBX);
  decompressor.read_rows(rgbx.data(), 4 * width, height);
  return {width, height, rgbx};
}

std::optional<std::string> encode_jpeg(const Frame& frame) {
  if (std::max(frame.width, frame.height) > JPEG_MAX_DIMENSION) return std::nullopt;
  JpegCompressor compressor;
  jpeg_compress_struct& codec = compressor.codec;
  jpeg_mem_dest(&codec, &compressor.bytes, &compressor.size);
  codec.image_width = static_cast<JDIMENSION>(frame.width);
  codec.image_height = static_cast<JDIMENSION>(frame.height);
  codec.input_components = 4;
  codec.in_color_space = JCS_EXT_RGBX;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, kJpegQuality, TRUE);
  jpeg_start_compress(&codec, TRUE);
  for (std::size_t y = 0; y < frame.height; ++y) {
    auto* row = const_cast<JSAMPROW>(&frame.rgbx[4 * frame.width * y]);
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  return std::string(reinterpret_cast<const char*>(compressor.bytes), compressor.size);
}

}  // namespace tracta::picture

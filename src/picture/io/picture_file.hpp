// Flat pictures: BMP, PNG, JPEG, TIFF, PGM and PPM, each known by its content.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/core/failure.hpp"
#include "picture/pixels/pixel_bands.hpp"

namespace tracta::picture {

inline constexpr std::size_t kMaxPictureSide = std::size_t{1} << 24;
inline constexpr std::size_t kMaxPicturePixels = std::size_t{1} << 40;
/// Of a picture that cannot be decoded a band at a time, and of one strip or tile of a TIFF.
inline constexpr std::size_t kMaxUnpackedPictureBytes = std::size_t{2} << 30;

/// The bytes of a picture file, and the name that errors give it.
struct PictureBytes {
  Error damage(std::string_view cause) const { return damaged_file_error(path, cause); }
  /// For a sound file that uses a feature which is not read.
  Error unsupported(std::string_view feature) const;
  /// Throws where `count` bytes from `offset` are not all there.
  std::string_view part(std::uint64_t offset, std::uint64_t count) const;
  /// Takes a part of a mapped file out of the process's memory, until it is next touched.
  void release(std::string_view used) const;

  Path path;
  std::string_view bytes;
  /// Null where the caller owns the bytes.
  std::shared_ptr<const std::byte> mapping;
};

/// `read` throws Error for damage that the header did not show.
class PictureReader : public BandSource {
 public:
  explicit PictureReader(PictureBytes file) : file_(std::move(file)) {}

  /// Such as "BMP".
  std::string format;
  /// Such as "8-bit grey".
  std::string samples;
  /// Of a TIFF. Only the first is read.
  std::size_t pages = 1;

 protected:
  /// Throws for a size of 0, or one over the limits.
  void set_size(std::uint64_t columns, std::uint64_t rows);
  /// The rows of the next band, of about `pixels` pixels.
  std::size_t band_rows(std::size_t pixels) const;
  /// Throws where a band holds an index that the palette lacks.
  void check_indices(const PixelView& indices) const;
  void check_unpacked_size(std::uint64_t bytes, std::string_view what) const;

  PictureBytes file_;
  std::size_t rows_done_ = 0;
};

/// Whether the name ends as those of these formats do.
bool has_picture_extension(const Path& path);
/// Whether a file that starts so is of one of these formats.
bool starts_as_picture(std::string_view bytes);

/// Reads only the header. Uncompressed pixels are later used where they lie.
std::unique_ptr<PictureReader> open_picture(const Path& path);
std::unique_ptr<PictureReader> open_picture(PictureBytes file);

}  // namespace tracta::picture

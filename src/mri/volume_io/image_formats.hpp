// The table of image formats, from which come the readers, the writers, help and messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/core/outputs.hpp"
#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

struct ImageFormat {
  std::string_view name;
  std::string_view written_suffixes;
  /// Without the .gz that may follow.
  std::string_view read_suffixes;
  /// Given its first 16 bytes, unpacked.
  bool (*starts)(std::string_view start);
  ImageHeader (*read_header)(const Path& path, bool gzipped, const Execution& execution);
  /// Writes the header's image, which has its samples, and as much of the rest as the format can hold.
  void (*write)(OutputFile& file, const ImageHeader& header, const Execution& execution);
  /// How it always stores tensors, or `unspecified` where the user chooses a layout.
  VolumeKind tensors = VolumeKind::unspecified;
};

/// Those under which an image can be written, without their dots. The first is the default.
std::vector<std::string> image_suffixes();
/// The same, for help and messages.
extern const std::string kImageExtensions;

/// The format that is written under this name. Throws UsageError where there is none.
const ImageFormat& check_image_extension(const Path& path);

/// Whether it is named as an image is, or has the first bytes of one.
bool is_image_file(const Path& path);
bool has_image_extension(const Path& path);

/// By the file's content, whatever its name.
ImageHeader read_header_of_any_format(const Path& path, const Execution& execution);

}  // namespace tracta::mri

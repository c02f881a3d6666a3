#include "mri/volume_io/image_formats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/io/compression.hpp"
#include "base/io/suffixes.hpp"
#include "mri/volume_io/dicom.hpp"
#include "mri/volume_io/mif.hpp"
#include "mri/volume_io/nifti.hpp"
#include "mri/volume_io/nrrd.hpp"

namespace tracta::mri {
namespace {

constexpr std::array kImageFormats{
    ImageFormat{"NIfTI", "nii.gz nii", "nii hdr img", starts_as_nifti, read_nifti_header, write_nifti},
    ImageFormat{"NRRD", "nrrd", "nrrd nhdr", starts_as_nrrd, read_nrrd_header, write_nrrd,
                VolumeKind::upper_triangle},
    ImageFormat{kMifFormat, "mif mif.gz", "mif mih", starts_as_mif, read_mif_header, write_mif},
};

std::vector<std::string> each_image_word(std::string_view ImageFormat::* column) {
  std::vector<std::string> all;
  for (const ImageFormat& format : kImageFormats) {
    for (const std::string_view word : words(format.*column)) all.emplace_back(word);
  }
  return all;
}

template <class Predicate>
const ImageFormat* find_image_format(Predicate predicate) {
  const auto* format = std::ranges::find_if(kImageFormats, predicate);
  return format == kImageFormats.end() ? nullptr : format;
}

bool starts_as_gzip(const Path& path) { return open_file(path)->read_text(2) == "\x1f\x8b"; }

const ImageFormat* image_format_by_content(const Path& path) {
  const std::string start = (starts_as_gzip(path) ? gunzip(open_file(path)) : open_file(path))->read_text(16);
  return find_image_format([&](const ImageFormat& format) { return format.starts(start); });
}

}  // namespace

std::vector<std::string> image_suffixes() { return each_image_word(&ImageFormat::written_suffixes); }

const std::string kImageExtensions = suffixes_in_words(image_suffixes());

const ImageFormat& check_image_extension(const Path& path) {
  const auto is_named = [&](const ImageFormat& format) { return has_suffix(path, format.written_suffixes); };
  if (const ImageFormat* format = find_image_format(is_named)) return *format;
  throw UsageError(
      fmt::format("{}: this name gives no image format. End it with {}.", path.string(), kImageExtensions));
}

bool has_image_extension(const Path& path) {
  const Path plain = without_gz(path);
  const auto is_named = [&](const ImageFormat& format) { return has_suffix(plain, format.read_suffixes); };
  return std::ranges::any_of(kImageFormats, is_named);
}

bool is_image_file(const Path& path) {
  std::error_code missing;
  return has_image_extension(path) ||
         (is_regular_file(path, missing) && image_format_by_content(path) != nullptr);
}

ImageHeader read_header_of_any_format(const Path& path, const Execution& execution) {
  // Asking for the size also refuses a pipe, which cannot be read more than once.
  if (file_bytes(path) == 0) throw damaged_file_error(path, "it is empty");
  if (const ImageFormat* format = image_format_by_content(path))
    return format->read_header(path, starts_as_gzip(path), execution);
  if (is_dicom_file(path))
    throw file_error(path, "it is DICOM, which is read only as a diffusion scan", "Convert it with dcm2niix");
  throw file_error(path,
                   fmt::format("it is not an image in any of the formats {}",
                               fmt::join(each_image_word(&ImageFormat::name), ", ")),
                   "Give one of those");
}

}  // namespace tracta::mri

// DICOM as a diffusion scan. dcm2niix converts it in a private folder, which is gone when a call returns.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// What results, records and warnings call a DICOM input, whose own name is often the patient's.
inline constexpr std::string_view kDicomName = "DICOM";

/// A diffusion series, or one of b=0 volumes alone.
struct DicomSeries {
  std::int64_t number = 0;
  /// Equal for the series of one examination.
  std::size_t study = 0;
  bool is_weighted = false;
  /// Completes "series N ..." where it cannot be used. Otherwise the header has its samples and gradients.
  std::string fault;
  std::vector<std::string> warnings;
  ImageHeader header;
};

struct DicomInput {
  /// As the user named it.
  Path path;
  /// By rising number.
  std::vector<DicomSeries> series;
};

/// By its first bytes, or by the name that a file without them may have.
bool is_dicom_file(const Path& path);
/// The same of a file. Of a folder, whether a quick look finds one in it or below.
bool seems_to_be_dicom(const Path& path);

/// Converts a folder with all below it, or one file.
std::shared_ptr<const DicomInput> convert_dicom(const Path& path, const Execution& execution);

/// The series of this number, or else the only one with diffusion weighting. Errors list the choices.
const DicomSeries& choose_series(const DicomInput& input, std::optional<std::int64_t> number);
/// Such as "17 (72 x 72 x 39, 21 volumes, b up to 2500)". It holds nothing that anyone typed.
std::string describe_series(const DicomSeries& series);

/// Refuses a series that has a fault, and gives its warnings.
ImageHeader header_of_series(const std::shared_ptr<const DicomInput>& input, const DicomSeries& series,
                             const Execution& execution);

/// A folder is taken as DICOM, and a file by its content. Only DICOM takes a `series`.
ImageHeader read_scan_header(const Path& path, std::optional<std::int64_t> series,
                             const Execution& execution);

}  // namespace tracta::mri

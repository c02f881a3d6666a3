// Runs dcm2niix, and reads what it says of each file. It stacks whatever files there are, often without a
// word, so only this account shows that some are missing.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"
#include "tracta/execution.hpp"
#include "tracta/geometry.hpp"

namespace tracta::mri {

/// One DICOM file.
struct DicomInstance {
  std::int64_t acquisition = 0;
  std::int64_t number = 0;
  /// Columns, rows and frames. A mosaic is one large frame.
  std::array<std::int64_t, 3> size{};
  /// Of its first voxel, in LPS millimetres.
  Vec3 position{};
  /// Of its first frame, in s/mm² and in the scanner's own axes.
  double b = 0;
  Vec3 direction{};

  bool operator==(const DicomInstance&) const = default;
};

struct LoggedSeries {
  /// Copies of one file count once.
  std::vector<DicomInstance> instances;
  /// How many slices its headers speak of, where that is not how many there are; else 0.
  std::int64_t stated_slices = 0;
  bool has_uneven_slices = false;
  /// How many files went into its images.
  std::int64_t converted_files = 0;
};

/// By series number.
using ConversionLog = std::map<std::int64_t, LoggedSeries>;

ConversionLog parse_conversion_log(std::string_view log);

/// Leaves each series in `folder` as NUMBER_STUDY.nii with its side files, where STUDY is the study's UID.
/// dcm2niix adds to that name for a series' further images, as in _ph and _ADC.
ConversionLog run_dcm2niix(const Path& input, const Path& folder, const Execution& execution);

}  // namespace tracta::mri

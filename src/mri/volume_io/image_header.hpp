// What an image file's header says, in one form for every format.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume_io/header_keys.hpp"
#include "tracta/diffusion.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

struct DicomInput;

inline constexpr std::string_view kMifFormat = "MRtrix";
/// No echo train is so long, and every one is longer in milliseconds.
inline constexpr double kMaxReadoutSeconds = 1;

enum class Encoding { raw, gzip, bzip2, ascii, hex };

/// Where the samples lie, and how they are stored.
struct SampleStorage {
  /// Each holds an equal share of the samples.
  std::vector<Path> files;
  /// In each file, the bytes and then the lines that come before the encoded data.
  std::uint64_t offset = 0;
  std::uint64_t skipped_lines = 0;
  Encoding encoding = Encoding::raw;
  /// Decoded bytes before the samples. Without a value the samples end the data.
  std::optional<std::uint64_t> skipped_bytes = 0;
  bool swap_bytes = false;
  /// How many of the three space axes run faster than the axis of volumes.
  std::size_t volume_axis = 3;
  /// The last volume comes first.
  bool reverses_volumes = false;
  /// Eight samples a byte, the first in its highest bit.
  bool has_packed_bits = false;
};

/// What the header says that the volumes are.
enum class VolumeKind {
  unspecified,
  lower_triangle,         ///< xx xy yy xz yz zz: NIfTI's SYMMATRIX.
  upper_triangle,         ///< xx xy xz yy yz zz: NRRD's 3D-symmetric-matrix.
  masked_upper_triangle,  ///< The same after a confidence.
  matrix,                 ///< All nine, by rows.
  masked_matrix,
};

/// What a NIfTI file says of the space that its grid lies in. The images made on that grid say the same.
struct ImageSpace {
  /// False where the file does not say where it lies, so that its axes were taken as RAS.
  bool is_known() const { return sform_code != 0 || qform_code != 0; }

  /// 0 unknown, 1 the scanner's, 2 aligned to another image, 3 Talairach, 4 MNI 152, 5 another template.
  short sform_code = 1;
  short qform_code = 1;
  /// Voxels to world millimetres, where the qform differs from the sform that places the grid.
  std::optional<Affine> qform;
};

/// One of the segments of a Slicer .seg.nrrd. Those that overlap lie in different volumes, its layers.
struct LabelSegment {
  std::string name;
  std::int64_t label = 1;
  std::size_t layer = 0;
};

struct ImageHeader {
  Path path;
  /// "NIfTI-1", "NIfTI-2", "NRRD", "MRtrix" or "DICOM".
  std::string format;
  /// Without its samples, unless they lie in no file: a caller's array, or converted DICOM.
  Image image;
  SampleStorage storage;
  VolumeKind kind = VolumeKind::unspecified;
  /// Takes the axes in which vectors and tensors are stored to world axes.
  Mat3 measurement_frame = kIdentity;
  /// NIfTI's SYMMATRIX names no axes. Our own files do, in the intent's name.
  bool states_axes = false;
  /// Of a scan that holds its own, in world axes.
  std::optional<std::vector<Gradient>> gradients;
  ImageSpace space;
  std::vector<LabelSegment> segments;
  /// From NIfTI's `dim_info` or MRtrix's `pe_scheme`. A sidecar or `keys` may say more.
  Acquisition acquisition;
  /// Axes in them are the grid's. Those of an input may name the patient.
  HeaderKeys keys;
  /// What is wrong with a table in the header, which matters only to a job that uses that table.
  std::optional<Error> gradients_error;
  std::optional<Error> phase_encodings_error;
  /// All that was converted with a DICOM series, and which series this is.
  std::shared_ptr<const DicomInput> dicom;
  std::int64_t dicom_series = 0;
};

/// Sets the grid's size and the number of volumes, which is the product of `other_axes`.
/// Refuses sizes that are not positive or are past the limits.
void set_sizes(ImageHeader& header, std::span<const std::int64_t, 3> space_axes,
               std::span<const std::int64_t> other_axes);

}  // namespace tracta::mri

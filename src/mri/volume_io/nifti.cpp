#include "mri/volume_io/nifti.hpp"

#include <fmt/core.h>
#include <nifti2_io.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/core/progress.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/compression.hpp"
#include "base/io/suffixes.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {
namespace {

/// In the order of SampleType.
constexpr std::array kNiftiTypes{DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                                 DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64};
/// Between the header and the samples, to say whether extensions follow.
constexpr std::size_t kExtenderBytes = 4;
constexpr std::string_view kWorldAxesIntent = "DTI world RAS";
constexpr std::string_view kVoxelAxesIntent = "DTI voxel axes";

template <class Header>
Affine sform_of(const Header& raw) {
  Affine affine;
  const std::array rows{std::to_array(raw.srow_x), std::to_array(raw.srow_y), std::to_array(raw.srow_z)};
  for (std::size_t row = 0; row < 3; ++row) {
    affine.linear[row] = {rows[row][0], rows[row][1], rows[row][2]};
    affine.offset[row] = rows[row][3];
  }
  return affine;
}

template <class Header>
Affine qform_of(const Header& raw) {
  const nifti_dmat44 matrix = nifti_quatern_to_dmat44(
      raw.quatern_b, raw.quatern_c, raw.quatern_d, raw.qoffset_x, raw.qoffset_y, raw.qoffset_z,
      std::abs(raw.pixdim[1]), std::abs(raw.pixdim[2]), std::abs(raw.pixdim[3]), raw.pixdim[0] < 0 ? -1 : 1);
  Affine affine;
  for (std::size_t row = 0; row < 3; ++row) {
    affine.linear[row] = {matrix.m[row][0], matrix.m[row][1], matrix.m[row][2]};
    affine.offset[row] = matrix.m[row][3];
  }
  return affine;
}

/// Somewhere in the grid they differ by more than a quaternion's rounding can explain.
bool transforms_disagree(const Grid& grid, const Affine& other) {
  const Vec3 far = voxel_coordinates(grid, grid.voxel_count() - 1) + Vec3{1, 1, 1};
  const std::array<Vec3, 4> corners{{{}, {far[0], 0, 0}, {0, far[1], 0}, {0, 0, far[2]}}};
  return std::ranges::any_of(corners, [&](const Vec3& corner) {
    return !(norm(grid.voxel_to_world * corner - other * corner) < 0.25 * std::ranges::min(voxel_size(grid)));
  });
}

template <class Header>
void place_in_world(const Header& raw, ImageHeader& header, const Execution& execution) {
  Grid& grid = header.image.grid;
  const std::string name = header.path.string();
  const auto code = [](int stored) { return static_cast<short>(std::clamp(stored, 0, SHRT_MAX)); };
  ImageSpace& space = header.space;
  space = {code(raw.sform_code), code(raw.qform_code)};
  if (raw.sform_code > 0) {
    grid.voxel_to_world = sform_of(raw);
    if (raw.qform_code > 0 && is_invertible(qform_of(raw)) && !same_grid(grid, {grid.size, qform_of(raw)}))
      space.qform = qform_of(raw);
    if (raw.qform_code > 0 && transforms_disagree(grid, qform_of(raw))) {
      warn(execution, name + ": its sform and qform disagree. The sform is used, as in MRtrix3 and nibabel.");
    }
  } else if (raw.qform_code > 0) {
    grid.voxel_to_world = qform_of(raw);
  } else {
    warn(execution,
         name + ": it has no sform or qform, so its axes are taken as RAS. Left and right may be swapped.");
    for (std::size_t axis = 0; axis < 3; ++axis) {
      grid.voxel_to_world.linear[axis][axis] = raw.pixdim[axis + 1] != 0 ? std::abs(raw.pixdim[axis + 1]) : 1;
    }
  }
  const int unit = XYZT_TO_SPACE(raw.xyzt_units);
  if (unit == NIFTI_UNITS_METER || unit == NIFTI_UNITS_MICRON) {
    const double mm = unit == NIFTI_UNITS_METER ? 1e3 : 1e-3;
    const Affine to_mm{{{{mm, 0, 0}, {0, mm, 0}, {0, 0, mm}}}};
    grid.voxel_to_world = to_mm * grid.voxel_to_world;
    if (space.qform) space.qform = to_mm * *space.qform;
    warn(execution,
         fmt::format("{}: its lengths are in {}, and are turned into millimetres; some tools ignore that.",
                     name, mm > 1 ? "metres" : "micrometres"));
  }
}

template <class Header>
void read_dimensions(const Header& raw, ImageHeader& header) {
  if (raw.dim[0] < 1 || raw.dim[0] > 7) {
    throw damaged_file_error(header.path,
                             fmt::format("its header gives {} dimensions", std::int64_t{raw.dim[0]}));
  }
  std::array<std::int64_t, 7> sizes{1, 1, 1, 1, 1, 1, 1};
  for (int axis = 0; axis < raw.dim[0]; ++axis) sizes[axis] = raw.dim[axis + 1];
  set_sizes(header, std::span<const std::int64_t, 3>(sizes.data(), 3), std::span(sizes).subspan(3));
}

/// `dim_info` counts the axes from 1, with 0 for one that is not known.
void read_dim_info(unsigned dim_info, ImageHeader& header) {
  const std::size_t phase = DIM_INFO_TO_PHASE_DIM(dim_info);
  const std::size_t slice = DIM_INFO_TO_SLICE_DIM(dim_info);
  if (slice > 0) header.acquisition.slice_axis = slice - 1;
  if (phase > 0) header.acquisition.phase_encodings.assign(header.image.volumes, {.axis = phase - 1});
}

char dim_info_of(const Acquisition& acquisition) {
  const std::vector<PhaseEncoding>& encodings = acquisition.phase_encodings;
  const std::size_t slice = acquisition.slice_axis + 1;
  const std::size_t phase = encodings.empty() || encodings[0].axis + 1 == slice ? 0 : encodings[0].axis + 1;
  const std::size_t frequency = phase > 0 ? 6 - phase - slice : 0;
  return static_cast<char>(frequency | phase << 2 | slice << 4);
}

/// Whether NIfTI-1's floats hold the scaling exactly. A slope of 0 would mean none.
bool fits_nifti_scaling(const Image& image) {
  return image.slope != 0 && std::ranges::all_of(std::array{image.slope, image.intercept}, [](double number) {
           return std::abs(number) <= std::numeric_limits<float>::max() &&
                  static_cast<float>(number) == number;
         });
}

/// The image of a pair lies beside its header, under the same name.
Path paired_image(const Path& header_path, bool gzipped) {
  Path image = gzipped ? Path(header_path).replace_extension() : header_path;
  image.replace_extension(image.extension() == ".HDR" ? ".IMG" : ".img");
  return gzipped ? image += header_path.extension() : image;
}

template <class Header>
ImageHeader interpret_nifti(const Path& path, std::string_view bytes, bool gzipped, bool swapped,
                            const Execution& execution) {
  constexpr int kVersion = sizeof(Header) == sizeof(nifti_1_header) ? 1 : 2;
  if (bytes.size() < sizeof(Header)) throw damaged_file_error(path, "it is cut short within its header");
  Header raw{};
  bytes.copy(reinterpret_cast<char*>(&raw), sizeof raw);
  if (swapped) swap_nifti_header(&raw, kVersion);
  if (NIFTI_VERSION(raw) != kVersion) {
    throw file_error(path, "it is an Analyze image, which does not say where left and right are",
                     "Convert it to NIfTI");
  }

  ImageHeader header{.path = path, .format = fmt::format("NIfTI-{}", kVersion)};
  read_dimensions(raw, header);
  const auto* const type = std::ranges::find(kNiftiTypes, int{raw.datatype});
  if (type == kNiftiTypes.end()) {
    throw file_error(path,
                     fmt::format("its samples are {}, not real numbers of up to 64 bits",
                                 nifti_datatype_string(raw.datatype)),
                     "Convert it to float32");
  }
  header.image.type = static_cast<SampleType>(type - kNiftiTypes.begin());
  if (std::isfinite(raw.scl_slope) && raw.scl_slope != 0) {
    header.image.slope = raw.scl_slope;
    header.image.intercept = std::isfinite(raw.scl_inter) ? raw.scl_inter : 0;
  }
  place_in_world(raw, header, execution);
  read_dim_info(static_cast<unsigned char>(raw.dim_info), header);
  if (raw.intent_code == NIFTI_INTENT_SYMMATRIX && header.image.volumes == 6) {
    header.kind = VolumeKind::lower_triangle;
    const std::string_view intent(raw.intent_name, strnlen(raw.intent_name, sizeof raw.intent_name));
    header.states_axes = intent == kWorldAxesIntent || intent == kVoxelAxesIntent;
    if (intent == kVoxelAxesIntent)
      header.measurement_frame = with_unit_columns(header.image.grid.voxel_to_world.linear);
  }

  const auto offset = static_cast<double>(raw.vox_offset);
  if (!(offset >= 0 && offset <= static_cast<double>(kMaxImageBytes))) {
    throw damaged_file_error(path, fmt::format("its header puts the samples at byte {}", offset));
  }
  const bool one_file = NIFTI_ONEFILE(raw);
  header.storage = {.files = {one_file ? path : paired_image(path, gzipped)},
                    .encoding = gzipped ? Encoding::gzip : Encoding::raw,
                    .skipped_bytes = std::max<std::uint64_t>(static_cast<std::uint64_t>(offset),
                                                             one_file ? sizeof raw + kExtenderBytes : 0),
                    .swap_bytes = swapped};
  return header;
}

void set_transforms(nifti_1_header& raw, const Grid& grid, const ImageSpace& space) {
  const Affine qform = space.qform.value_or(grid.voxel_to_world);
  const auto entry = [](const Affine& affine, std::size_t row, std::size_t column) {
    return column < 3 ? affine.linear[row][column] : affine.offset[row];
  };
  nifti_dmat44 matrix{};
  const std::array<float*, 3> rows{raw.srow_x, raw.srow_y, raw.srow_z};
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t column = 0; column < 4; ++column) {
      matrix.m[row][column] = entry(qform, row, column);
      rows[row][column] = static_cast<float>(entry(grid.voxel_to_world, row, column));
    }
  }
  Vec3 rotation{};
  Vec3 offset{};
  Vec3 spacing{};
  double handedness = 1;
  nifti_dmat44_to_quatern(matrix, &rotation[0], &rotation[1], &rotation[2], &offset[0], &offset[1],
                          &offset[2], &spacing[0], &spacing[1], &spacing[2], &handedness);
  raw.quatern_b = static_cast<float>(rotation[0]);
  raw.quatern_c = static_cast<float>(rotation[1]);
  raw.quatern_d = static_cast<float>(rotation[2]);
  raw.qoffset_x = static_cast<float>(offset[0]);
  raw.qoffset_y = static_cast<float>(offset[1]);
  raw.qoffset_z = static_cast<float>(offset[2]);
  std::ranges::fill(raw.pixdim, 1.0F);
  raw.pixdim[0] = static_cast<float>(handedness);
  for (std::size_t axis = 0; axis < 3; ++axis) raw.pixdim[axis + 1] = static_cast<float>(spacing[axis]);
  raw.sform_code = space.sform_code;
  // A quaternion cannot hold a shear.
  raw.qform_code = transforms_disagree({grid.size, qform}, qform_of(raw)) ? short{0} : space.qform_code;
}

}  // namespace

bool starts_as_nifti(std::string_view start) {
  return start.size() >= 4 && std::ranges::any_of(std::array{false, true}, [&](bool big_endian) {
           const auto size = load_number<std::uint32_t>(&start[0], big_endian);
           return size == sizeof(nifti_1_header) || size == sizeof(nifti_2_header);
         });
}

ImageHeader read_nifti_header(const Path& path, bool gzipped, const Execution& execution) {
  const std::string bytes =
      (gzipped ? gunzip(open_file(path)) : open_file(path))->read_text(sizeof(nifti_2_header));
  const bool swapped = load_number<std::uint32_t>(bytes.data()) > sizeof(nifti_2_header);
  return load_number<std::uint32_t>(bytes.data(), swapped) == sizeof(nifti_1_header)
             ? interpret_nifti<nifti_1_header>(path, bytes, gzipped, swapped, execution)
             : interpret_nifti<nifti_2_header>(path, bytes, gzipped, swapped, execution);
}

void write_nifti(OutputFile& file, const ImageHeader& header, const Execution& execution) {
  const Image image = fits_nifti_scaling(header.image) ? header.image : without_scaling(header.image);
  const VolumeKind kind = header.kind;
  nifti_1_header raw{};
  raw.sizeof_hdr = sizeof raw;
  std::ranges::fill(raw.dim, short{1});
  raw.dim[0] = kind == VolumeKind::lower_triangle || holds_itk_vectors(header) ? 5
               : image.volumes > 1                                             ? 4
                                                                               : 3;
  for (std::size_t axis = 0; axis < 3; ++axis) raw.dim[axis + 1] = static_cast<short>(image.grid.size[axis]);
  if (image.volumes > 1) raw.dim[raw.dim[0]] = static_cast<short>(image.volumes);
  if (kind == VolumeKind::lower_triangle) {
    raw.intent_code = NIFTI_INTENT_SYMMATRIX;
    raw.intent_p1 = 3;
    (header.measurement_frame == kIdentity ? kWorldAxesIntent : kVoxelAxesIntent)
        .copy(raw.intent_name, sizeof raw.intent_name);
  }
  if (holds_itk_vectors(header)) raw.intent_code = NIFTI_INTENT_VECTOR;
  raw.datatype = static_cast<short>(kNiftiTypes.at(static_cast<std::size_t>(image.type)));
  raw.bitpix = static_cast<short>(8 * sample_bytes(image.type));
  raw.vox_offset = sizeof raw + kExtenderBytes;
  raw.scl_slope = static_cast<float>(image.slope);
  raw.scl_inter = static_cast<float>(image.intercept);
  if (header.gradients) raw.dim_info = dim_info_of(header.acquisition);
  raw.xyzt_units = NIFTI_UNITS_MM;
  set_transforms(raw, image.grid, header.space);
  std::memcpy(raw.magic, "n+1", sizeof raw.magic);
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&raw), sizeof raw).append(kExtenderBytes, '\0');
  if (has_suffix(file.destination(), "gz"))
    return write_gzipped_samples(file, bytes, image, false, execution);
  file.write(bytes);
  write_plain_samples(file, image, execution);
}

}  // namespace tracta::mri

#include "mri/volume_io/nrrd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_writer.hpp"
#include "mri/volume_io/nrrd_gradients.hpp"
#include "mri/volume_io/nrrd_text.hpp"

namespace tracta::mri {
namespace {

/// Every spelling of each type, in the order of SampleType. We write the first.
constexpr std::array<std::string_view, 10> kNrrdTypes{
    "uint8|uint8_t|uchar|unsigned char",
    "int8|int8_t|signed char",
    "uint16|uint16_t|ushort|unsigned short|unsigned short int",
    "int16|int16_t|short|short int|signed short|signed short int",
    "uint32|uint32_t|uint|unsigned int",
    "int32|int32_t|int|signed int",
    "uint64|uint64_t|ulonglong|unsigned long long|unsigned long long int",
    "int64|int64_t|longlong|long long|long long int|signed long long|signed long long int",
    "float",
    "double"};
/// In the order of Encoding.
constexpr std::array<std::string_view, 5> kNrrdEncodings{"raw", "gzip|gz", "bzip2|bz2", "ascii|text|txt",
                                                         "hex"};
/// In the order of VolumeKind; NRRD has no name for the first two.
constexpr std::array<std::string_view, 6> kNrrdKinds{
    "", "", "3d-symmetric-matrix", "3d-masked-symmetric-matrix", "3d-matrix", "3d-masked-matrix"};
constexpr std::array<std::size_t, 6> kVolumesOfKind{0, 6, 6, 7, 9, 10};
constexpr std::size_t kMaxDataFiles = 1'000'000;

std::optional<std::size_t> find_spelling(std::span<const std::string_view> table, std::string_view word) {
  const std::string lower = lower_case(word);
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (std::ranges::count(words(table[index], "|"), lower) > 0) return index;
  }
  return std::nullopt;
}

std::size_t spelled_field(const NrrdText& text, std::string_view name,
                          std::span<const std::string_view> table, std::string_view expected) {
  if (const auto index = find_spelling(table, text.required_field(name))) return *index;
  throw text.bad_field(name, expected);
}

/// Takes the axes that `space` names to RAS.
Mat3 space_to_ras(const NrrdText& text, const Execution& execution) {
  static constexpr std::array<std::string_view, 3> kSpaces{
      "ras|right-anterior-superior|right anterior superior|rightanteriorsuperior",
      "las|left-anterior-superior|left anterior superior|leftanteriorsuperior",
      "lps|left-posterior-superior|left posterior superior|leftposteriorsuperior"};
  const auto space = find_spelling(kSpaces, text.field("space").value_or(""));
  if (!space) {
    warn(execution, text.path().string() +
                        ": its header names no anatomical space, so its axes are taken as RAS. Left and "
                        "right may be swapped.");
  }
  return {{{space > 0U ? -1.0 : 1.0, 0, 0}, {0, space == 2U ? -1.0 : 1.0, 0}, {0, 0, 1}}};
}

/// Takes lengths in `space units` to millimetres.
Mat3 units_to_mm(const NrrdText& text) {
  static constexpr std::array<std::string_view, 4> kUnits{
      "mm|millimeter|millimeters|millimetre|millimetres|???", "cm", "m|meter|meters|metre|metres",
      "um|µm|μm|micron|microns|micrometer|micrometers|micrometre|micrometres"};
  static constexpr std::array kMillimetres{1.0, 10.0, 1e3, 1e-3};
  Mat3 scale = kIdentity;
  const std::vector<std::string_view> units = words(text.field("space units").value_or(""), " \t\"");
  for (std::size_t axis = 0; axis < std::min<std::size_t>(3, units.size()); ++axis) {
    const auto unit = find_spelling(kUnits, units[axis]);
    if (!unit) throw text.bad_field("space units", "mm, cm, m or um");
    scale[axis][axis] = kMillimetres.at(*unit);
  }
  return scale;
}

/// The step along each axis of the file, and nothing for an axis that is not in space.
std::vector<std::optional<Vec3>> axis_steps(const NrrdText& text, std::size_t axes) {
  if (text.field("space directions")) {
    auto steps = text.vectors("space directions");
    if (steps.size() != axes)
      throw text.bad_field("space directions", "three numbers, or 'none', for each axis");
    return steps;
  }
  static constexpr std::array<std::string_view, 1> kMayBeInSpace{"domain|space|none|???"};
  const std::vector<std::string_view> kinds = words(text.field("kinds").value_or(""));
  const std::vector<std::string_view> spacings = words(text.field("spacings").value_or(""));
  std::vector<std::optional<Vec3>> steps(axes);
  for (std::size_t axis = 0, in_space = 0; axis < axes && in_space < 3; ++axis) {
    if (axis < kinds.size() && !find_spelling(kMayBeInSpace, kinds[axis])) continue;
    const double spacing = axis < spacings.size() ? parse_number(spacings[axis]).value_or(NAN) : NAN;
    if (std::isnan(spacing) && spacings.size() > 3) continue;
    steps[axis] = (std::isnan(spacing) ? 1 : spacing) * kIdentity.at(in_space++);
  }
  return steps;
}

/// Sizes, the axis of volumes and its kind, and the geometry in the file's own space.
void read_axes(const NrrdText& text, ImageHeader& header) {
  const std::vector<std::int64_t> sizes = text.integers("sizes");
  if (text.integers("dimension").front() != std::ssize(sizes))
    throw text.bad_field("sizes", "one size for each dimension");
  const auto steps = axis_steps(text, sizes.size());
  const std::vector<std::string_view> kinds = words(text.field("kinds").value_or(""));

  std::vector<std::int64_t> space_sizes;
  std::vector<std::int64_t> other_sizes;
  std::vector<Vec3> space_steps;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (steps[axis]) {
      space_sizes.push_back(sizes[axis]);
      space_steps.push_back(*steps[axis]);
    } else if (sizes[axis] != 1) {
      other_sizes.push_back(sizes[axis]);
      header.storage.volume_axis = space_sizes.size();
      const std::size_t kind = axis < kinds.size() ? find_spelling(kNrrdKinds, kinds[axis]).value_or(0) : 0;
      if (kind != 0 && std::cmp_not_equal(sizes[axis], kVolumesOfKind.at(kind))) {
        throw text.bad_field("kinds", "a kind that fits its axis's size");
      }
      header.kind = static_cast<VolumeKind>(kind);
    }
  }
  if (space_sizes.size() > 3 || other_sizes.size() > 1) {
    throw file_error(header.path, "it has more than three axes in space and one of volumes",
                     "Save each part as its own file");
  }
  // A line or a slice is a volume that is one millimetre thick.
  if (space_steps.empty()) space_steps.push_back(kIdentity[0]);
  if (space_steps.size() == 1) {
    const Vec3 across = cross(kIdentity[2], space_steps[0]);
    space_steps.push_back(norm(across) > 0 ? normalised(across) : kIdentity[0]);
  }
  if (space_steps.size() == 2) space_steps.push_back(normalised(cross(space_steps[0], space_steps[1])));
  space_sizes.resize(3, 1);
  set_sizes(header, std::span(space_sizes).first<3>(), other_sizes);

  Affine& affine = header.image.grid.voxel_to_world;
  affine.linear = transposed({space_steps[0], space_steps[1], space_steps[2]});
  if (text.field("space origin")) {
    const auto origin = text.vectors("space origin");
    if (origin.size() != 1) throw text.bad_field("space origin", "one vector");
    affine.offset = origin.front().value_or(Vec3{});
  }
}

Mat3 read_measurement_frame(const NrrdText& text) {
  if (!text.field("measurement frame")) return kIdentity;
  const auto columns = text.vectors("measurement frame");
  if (columns.size() == 3) {
    // Some converters leave the voxel size in the frame.
    const Mat3 frame = with_unit_columns(
        transposed({columns[0].value_or(Vec3{}), columns[1].value_or(Vec3{}), columns[2].value_or(Vec3{})}));
    if (is_invertible({frame})) return frame;
  }
  throw text.bad_field("measurement frame", "three independent vectors");
}

/// The names that `PATTERN FIRST LAST STEP` stands for, where the pattern holds one %d, %3d or %03d.
std::vector<std::string> numbered_names(const NrrdText& text, std::span<const std::string_view> parts) {
  const std::string_view pattern = parts[0];
  const std::size_t percent = pattern.find('%');
  const std::size_t letter = pattern.find_first_not_of("0123456789", percent + 1);
  const std::string_view digits = pattern.substr(percent + 1, letter - percent - 1);
  const auto width = static_cast<std::size_t>(digits.size() < 3 ? parse_integer(digits).value_or(0) : 0);
  const auto number = [&](std::size_t part) {
    return static_cast<double>(parse_integer(parts[part]).value_or(0));
  };
  const double steps = std::floor((number(2) - number(1)) / number(3));
  if (letter >= pattern.size() || pattern[letter] != 'd' || !(steps >= 0 && steps < kMaxDataFiles)) {
    throw text.bad_field("data file", "a pattern with one %d, then the first number, the last and the step");
  }
  std::vector<std::string> names;
  for (int index = 0; index <= steps; ++index) {
    const double value = number(1) + index * number(3);
    const std::string shown = digits.starts_with('0') ? fmt::format("{:0{}.0f}", value, width)
                                                      : fmt::format("{:{}.0f}", value, width);
    names.push_back(fmt::format("{}{}{}", pattern.substr(0, percent), shown, pattern.substr(letter + 1)));
  }
  return names;
}

std::vector<Path> data_files(const NrrdText& text, std::string_view field) {
  const std::vector<std::string_view> parts = words(field);
  std::vector<std::string> names = text.listed_files();
  if (parts.size() >= 4 && parts[0].find('%') != std::string_view::npos) names = numbered_names(text, parts);
  if (names.empty()) names.emplace_back(field);
  std::vector<Path> files;
  files.reserve(names.size());
  for (const std::string& name : names) files.push_back(text.path().parent_path() / name);
  return files;
}

void read_storage(const NrrdText& text, ImageHeader& header) {
  SampleStorage& storage = header.storage;
  storage.encoding = static_cast<Encoding>(
      spelled_field(text, "encoding", kNrrdEncodings, "raw, gzip, bzip2, ascii or hex"));
  if (storage.encoding != Encoding::ascii && sample_bytes(header.image.type) > 1) {
    static constexpr std::array<std::string_view, 2> kEnds{"little", "big"};
    const bool big = spelled_field(text, "endian", kEnds, "little or big") == 1;
    storage.swap_bytes = big != (std::endian::native == std::endian::big);
  }
  if (const auto detached = text.field("data file")) {
    storage.files = data_files(text, *detached);
  } else {
    storage.files = {text.path()};
    storage.offset = text.size();
  }
  if (sample_count(header.image) % storage.files.size() != 0) {
    throw text.bad_field("data file", "files that share the samples equally");
  }
  const auto skip = [&](std::string_view name, std::int64_t least) {
    const std::int64_t count = text.field(name) ? text.integers(name).front() : 0;
    if (count < least || std::cmp_greater(count, kMaxImageBytes)) throw text.bad_field(name, "a count");
    return count;
  };
  storage.skipped_lines = static_cast<std::uint64_t>(skip("line skip", 0));
  const bool is_text = storage.encoding == Encoding::ascii || storage.encoding == Encoding::hex;
  const std::int64_t bytes = skip("byte skip", is_text ? 0 : -1);
  storage.skipped_bytes = bytes < 0 ? std::nullopt : std::optional<std::uint64_t>(bytes);
}

/// Slicer numbers them from 0. Before it let segments share a layer, each had its own and the label 1.
std::vector<LabelSegment> read_segments(const NrrdText& text, std::size_t layers) {
  std::vector<LabelSegment> segments;
  while (true) {
    const auto pair = [&](std::string_view key) -> std::string {
      const auto found = text.pairs().find(fmt::format("segment{}_{}", segments.size(), key));
      return found == text.pairs().end() ? "" : found->second;
    };
    const std::string name = pair("name").empty() ? pair("id") : pair("name");
    if (name.empty() && pair("labelvalue").empty()) return segments;
    const std::size_t own_layer = layers > 1 ? segments.size() : 0;
    segments.push_back({name, parse_integer(pair("labelvalue")).value_or(1),
                        static_cast<std::size_t>(
                            parse_integer(pair("layer")).value_or(static_cast<std::int64_t>(own_layer)))});
  }
}

std::string nrrd_vector(const Vec3& vector) { return fmt::format("({})", fmt::join(vector, ",")); }

}  // namespace

bool starts_as_nrrd(std::string_view start) { return without_byte_order_mark(start).starts_with("NRRD"); }

ImageHeader read_nrrd_header(const Path& path, bool gzipped, const Execution& execution) {
  if (gzipped) throw file_error(path, "it is a NRRD image that was gzipped with its header", "Unpack it");
  const NrrdText text(path);
  ImageHeader header{.path = path, .format = "NRRD"};
  header.image.type = static_cast<SampleType>(spelled_field(text, "type", kNrrdTypes, "a numeric type"));
  read_axes(text, header);
  read_storage(text, header);
  const Mat3 to_ras = space_to_ras(text, execution);
  Affine& affine = header.image.grid.voxel_to_world;
  affine = Affine{to_ras * units_to_mm(text)} * affine;
  if (!text.field("space") && !text.field("space directions") && !text.field("space origin"))
    header.space = {0, 0};
  header.measurement_frame = to_ras * read_measurement_frame(text);
  header.gradients = read_nrrd_gradients(text, header.image.volumes, header.measurement_frame);
  header.segments = read_segments(text, header.image.volumes);
  for (const auto& [key, value] : text.pairs()) header.keys[key] = {value};
  return header;
}

void write_nrrd(OutputFile& file, const ImageHeader& header, const Execution& execution) {
  const Image image = without_scaling(header.image);
  const bool has_volumes = image.volumes > 1 || header.gradients;
  const Affine& affine = image.grid.voxel_to_world;
  const char* const volume_kind = header.kind == VolumeKind::upper_triangle ? "3D-symmetric-matrix "
                                  : image.volumes == 3 && !header.gradients ? "vector "
                                                                            : "list ";
  std::string text = "NRRD0005\n";
  text += fmt::format("type: {}\n", split(kNrrdTypes.at(static_cast<std::size_t>(image.type)), '|').front());
  text += fmt::format("dimension: {}\nspace: right-anterior-superior\n", has_volumes ? 4 : 3);
  text += fmt::format("sizes: {}{}\n", has_volumes ? fmt::format("{} ", image.volumes) : "",
                      fmt::join(image.grid.size, " "));
  text += fmt::format("space directions: {}{} {} {}\n", has_volumes ? "none " : "",
                      nrrd_vector(column(affine.linear, 0)), nrrd_vector(column(affine.linear, 1)),
                      nrrd_vector(column(affine.linear, 2)));
  text += fmt::format("kinds: {}space space space\n", has_volumes ? volume_kind : "");
  text +=
      fmt::format("endian: {}\nencoding: gzip\n", std::endian::native == std::endian::big ? "big" : "little");
  text += fmt::format("space units: \"mm\" \"mm\" \"mm\"\nspace origin: {}\n", nrrd_vector(affine.offset));
  if (has_volumes)
    text +=
        fmt::format("measurement frame: ({0},0,0) (0,{0},0) (0,0,1)\n", holds_itk_vectors(header) ? -1 : 1);
  for (const auto& [key, values] : header.keys) text += fmt::format("{}:={}\n", key, fmt::join(values, ","));
  if (header.gradients) text += nrrd_gradient_lines(*header.gradients);
  file.write(text + "\n");
  write_gzipped_samples(file, "", image, has_volumes, execution);
}

}  // namespace tracta::mri

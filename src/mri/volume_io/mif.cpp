#include "mri/volume_io/mif.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/axis_order.hpp"
#include "mri/volume_io/image_writer.hpp"
#include "mri/volume_io/mif_tables.hpp"
#include "mri/volume_io/mif_text.hpp"

namespace tracta::mri {
namespace {

/// In the order of SampleType.
constexpr std::array<std::string_view, 10> kMifTypes{"UInt8", "Int8",   "UInt16", "Int16",   "UInt32",
                                                     "Int32", "UInt64", "Int64",  "Float32", "Float64"};
constexpr std::size_t kMaxMifAxes = 16;

struct MifAxis {
  std::int64_t size = 1;
  /// The axis of the lowest rank runs fastest.
  std::int64_t rank = 0;
  int sign = 1;
};

/// At least three.
std::vector<MifAxis> read_mif_axes(const MifText& text) {
  const std::vector<std::string_view> sizes = mif_items(text.value("dim"));
  const std::vector<std::string_view> layout = mif_items(text.value("layout"));
  if (sizes.empty() || sizes.size() > kMaxMifAxes) throw text.bad_key("dim", "1 to 16 sizes");
  const auto wrong_layout = [&] {
    return text.bad_key("layout", "another rank for each axis, such as -0,+1,+2");
  };
  if (layout.size() != sizes.size()) throw wrong_layout();
  std::vector<MifAxis> axes;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto size = parse_integer(sizes[axis]);
    if (!size) throw text.bad_key("dim", "whole numbers");
    const bool is_reversed = layout[axis].starts_with('-');
    const std::int64_t rank =
        parse_integer(layout[axis].substr(is_reversed || layout[axis].starts_with('+') ? 1 : 0)).value_or(-1);
    if (rank < 0 || std::cmp_greater(rank, kMaxMifAxes) || std::ranges::count(axes, rank, &MifAxis::rank) > 0)
      throw wrong_layout();
    axes.push_back({*size, rank, is_reversed ? -1 : 1});
  }
  while (axes.size() < 3) axes.push_back({.rank = static_cast<std::int64_t>(kMaxMifAxes + 1 + axes.size())});
  return axes;
}

/// Sets the sizes, in the header's order, and where the volumes lie. Returns the stored order in space.
AxisOrder read_mif_layout(const MifText& text, ImageHeader& header) {
  const std::vector<MifAxis> axes = read_mif_axes(text);
  const auto space = std::span(axes).first<3>();
  const auto faster_in_space = [&](const MifAxis& axis) {
    return static_cast<std::size_t>(
        std::ranges::count_if(space, [&](const MifAxis& other) { return other.rank < axis.rank; }));
  };
  std::vector<std::int64_t> other_sizes;
  const MifAxis* last = nullptr;
  for (const MifAxis& axis : std::span(axes).subspan(3)) {
    if (axis.size == 1) continue;
    if (last != nullptr && (axis.rank < last->rank || axis.sign != last->sign ||
                            faster_in_space(axis) != faster_in_space(*last))) {
      throw file_error(header.path,
                       "it has several axes of volumes, which are not stored one after the other",
                       "Save it again with `mrconvert -strides 1,2,3,4,5`");
    }
    last = &axis;
    other_sizes.push_back(axis.size);
    header.storage.volume_axis = faster_in_space(axis);
    header.storage.reverses_volumes = axis.sign < 0;
  }
  set_sizes(header, std::array{space[0].size, space[1].size, space[2].size}, other_sizes);
  AxisOrder order;
  for (std::size_t axis = 0; axis < 3; ++axis) order[axis] = {faster_in_space(space[axis]), space[axis].sign};
  return order;
}

/// Along the header's axes.
void place_mif(const MifText& text, ImageHeader& header, const Execution& execution) {
  Grid& grid = header.image.grid;
  Affine& affine = grid.voxel_to_world;
  const std::vector<std::string_view> sides = mif_items(text.value("vox"));
  std::vector<double> transform;
  for (const auto& row : text.rows("transform")) transform.insert(transform.end(), row.begin(), row.end());
  if (transform.empty()) {
    header.space = {0, 0};
    warn(execution,
         header.path.string() +
             ": it has no transform, so its axes are taken as RAS. Left and right may be swapped.");
  } else if (transform.size() < 12) {
    throw text.bad_key("transform", "three rows of four numbers");
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    double side = axis < sides.size() ? parse_number(sides[axis]).value_or(0) : NAN;
    if (std::isnan(side) && grid.size[axis] == 1) side = 1;
    if (!(side > 0)) throw text.bad_key("vox", "a size above 0 for each axis in space");
    for (std::size_t row = 0; row < 3; ++row)
      affine.linear[row][axis] =
          side * (transform.empty() ? kIdentity[row][axis] : transform[4 * row + axis]);
    // MRtrix3 centres an image that has no transform.
    affine.offset[axis] =
        transform.empty() ? -side * static_cast<double>(grid.size[axis] - 1) / 2 : transform[4 * axis + 3];
  }
}

void read_mif_type(const MifText& text, ImageHeader& header) {
  std::string name = lower_case(text.value("datatype"));
  header.storage.has_packed_bits = name == "bit";
  header.storage.swap_bytes = name.ends_with("be");
  if (name.ends_with("be") || name.ends_with("le")) name.resize(name.size() - 2);
  const auto* const type =
      std::ranges::find(kMifTypes, header.storage.has_packed_bits ? "uint8" : name, lower_case);
  if (type == kMifTypes.end())
    throw text.bad_key("datatype", "Bit, or a type of real numbers such as Float32LE");
  header.image.type = static_cast<SampleType>(type - kMifTypes.begin());

  const auto scaling = text.rows("scaling");
  if (scaling.empty()) return;
  if (scaling.size() != 1 || scaling[0].size() != 2 || !is_finite({scaling[0][0], scaling[0][1], 0}))
    throw text.bad_key("scaling", "an offset and a factor");
  header.image.intercept = scaling[0][0];
  header.image.slope = scaling[0][1];
}

void find_mif_samples(const MifText& text, bool gzipped, ImageHeader& header) {
  SampleStorage& storage = header.storage;
  const std::vector<std::string>& lines = values_of(text.keys(), "file");
  if (lines.empty()) text.value("file");
  for (const std::string_view line : lines) {
    const std::size_t gap = line.find_last_of(" \t");
    const auto given = gap == std::string_view::npos ? std::nullopt : parse_integer(line.substr(gap + 1));
    const std::string_view name = given ? trimmed(line.substr(0, gap)) : line;
    const auto offset = static_cast<std::uint64_t>(given.value_or(0));
    const bool is_attached = name == ".";
    if (name.empty() || offset > kMaxImageBytes) throw text.bad_key("file", "a name and an offset");
    if (lines.size() > 1 && (is_attached || (!storage.files.empty() && offset != storage.skipped_bytes)))
      throw text.bad_key("file", "other files, with one offset for all");
    if (is_attached && (!text.end() || offset < *text.end())) {
      throw damaged_file_error(header.path,
                               "its header does not end before its samples begin, as if it had been edited");
    }
    storage.files.push_back(is_attached ? header.path : header.path.parent_path() / name);
    storage.skipped_bytes = offset;
    if (is_attached && gzipped) storage.encoding = Encoding::gzip;
  }
  if (sample_count(header.image) % storage.files.size() != 0)
    throw text.bad_key("file", "files that share the samples equally");
}

}  // namespace

bool starts_as_mif(std::string_view start) { return without_byte_order_mark(start).starts_with(kMifMagic); }

ImageHeader read_mif_header(const Path& path, bool gzipped, const Execution& execution) {
  const MifText text(path, gzipped);
  ImageHeader header{.path = path, .format = std::string(kMifFormat)};
  const AxisOrder order = read_mif_layout(text, header);
  place_mif(text, header, execution);
  header.image.grid = reordered(header.image.grid, order);
  read_mif_type(text, header);
  find_mif_samples(text, gzipped, header);
  read_mif_tables(text, order, header, execution);
  return header;
}

void write_mif(OutputFile& file, const ImageHeader& header, const Execution& execution) {
  const Image& image = header.image;
  const AxisOrder order = order_towards(image.grid, kIdentity);
  const Grid grid = reordered(image.grid, order);
  std::array<std::string, 3> layout;
  for (std::size_t axis = 0; axis < 3; ++axis)
    layout[order[axis].axis] = fmt::format("{}{}", order[axis].sign < 0 ? '-' : '+', axis);
  const bool has_volumes = image.volumes > 1 || header.gradients;

  std::string text = fmt::format("{}\n", kMifMagic);
  text += fmt::format("dim: {}{}\n", fmt::join(grid.size, ","),
                      has_volumes ? fmt::format(",{}", image.volumes) : "");
  text += fmt::format("vox: {}{}\n", fmt::join(voxel_size(grid), ","), has_volumes ? ",1" : "");
  text += fmt::format("layout: {}{}\n", fmt::join(layout, ","), has_volumes ? ",+3" : "");
  text += fmt::format("datatype: {}{}\n", kMifTypes.at(static_cast<std::size_t>(image.type)),
                      sample_bytes(image.type) > 1 ? "LE" : "");
  const Mat3 axes = with_unit_columns(grid.voxel_to_world.linear);
  for (std::size_t row = 0; row < 3; ++row)
    text += fmt::format("transform: {},{}\n", fmt::join(axes[row], ","), grid.voxel_to_world.offset[row]);
  if (image.slope != 1 || image.intercept != 0)
    text += fmt::format("scaling: {},{}\n", image.intercept, image.slope);
  text += mif_table_lines(header, order);
  // Past the last two lines, and aligned, so that a reader can map the samples.
  const std::size_t offset = (text.size() + 32) / 16 * 16 + 16;
  text += fmt::format("file: . {}\nEND\n", offset);
  text.resize(offset, '\0');
  if (has_suffix(file.destination(), "gz")) return write_gzipped_samples(file, text, image, false, execution);
  file.write(text);
  write_plain_samples(file, image, execution);
}

}  // namespace tracta::mri

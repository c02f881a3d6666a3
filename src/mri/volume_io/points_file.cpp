#include "mri/volume_io/points_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

constexpr const char* kNameTheAxesCure =
    "Give world millimetres, and begin the file with '# CoordinateSystem = RAS' or '# CoordinateSystem = "
    "LPS'";

NumberRules with_axis_headers(NumberRules rules) {
  rules.headers = {"x y z", "r a s", "right anterior superior", "l p s", "left posterior superior", "i j k"};
  return rules;
}

/// Whether a title, a comment or a header speaks of other axes or units than RAS millimetres.
bool hints_at_other_axes(std::string_view text) {
  const std::string lower = lower_case(text);
  const std::vector<std::string_view> found = words(lower, " \t,;|#:=_-+.()[]{}\"'");
  const auto is_other = [](std::string_view word) {
    return std::ranges::count(words("lps lpi rai ijk"), word) > 0;
  };
  std::string initials;
  for (const std::string_view word : found) initials += word.size() == 1 ? word : "";
  const std::string joined = fmt::to_string(fmt::join(found, ""));
  const auto any_in = [](const std::string& whole, std::string_view parts) {
    return std::ranges::any_of(words(parts),
                               [&](auto part) { return whole.find(part) != std::string::npos; });
  };
  const auto has = [&](std::string_view word) { return std::ranges::count(found, word) > 0; };
  const bool names_lps_tool = (has("dicom") || has("itk")) && !has("ras") && !has("nifti");
  const bool is_titled_voxels = has("voxels") && found.size() <= 2 && !parse_number(found.front());
  return std::ranges::any_of(found, is_other) || is_other(initials) || names_lps_tool || is_titled_voxels ||
         any_in(joined, "voxelcoord voxelind voxelspace invoxels xvox voxelx voxx ivox") ||
         any_in(lower, "(vox [vox (px) [px] (pix [pix (m) [m] (cm) [cm] (um) [um] \u00B5m) \u00B5m]");
}

}  // namespace

PointTable::PointTable(ByteReader input, NumberRules rules)
    : table_(std::move(input), with_axis_headers(std::move(rules))) {
  if (table_.columns().empty()) return;
  const char first = column_key(table_.text().header()[table_.columns()[0]])[0];
  has_named_axes_ = first == 'r' || first == 'l';
  if (has_named_axes_) is_lps_ = first == 'l';
}

bool PointTable::next() {
  point_.reset();
  if (!table_.next()) return false;
  table_.numbers().empty() ? take_text() : take_numbers();
  return true;
}

void PointTable::take_text() {
  const TextTable& text = table_.text();
  const TableRow& row = text.row();
  if (row.kind == RowKind::empty) return;
  std::string key = column_key(trimmed(row.text, ",;|\t"));
  std::erase(key, '=');
  // Slicer once wrote 0 for RAS, 1 for LPS and 2 for voxels.
  const auto says = [&](std::string_view system) { return key == fmt::format("coordinatesystem{}", system); };
  if (const bool is_lps = says("lps") || says("1");
      is_lps || says("ras") || says("0") || row.text == trimmed(kRasPointsLine)) {
    if (has_named_axes_ && is_lps != is_lps_)
      throw text.error("it names other axes than the header does", "Correct one of them");
    is_lps_ = is_lps;
    return;
  }
  if (doubt_ || is_lps_) return;
  std::string heading(row.text);
  if (row.kind == RowKind::header && !row.is_spaced) {
    heading.clear();
    for (const std::size_t column : table_.columns()) heading += text.header()[column] + " ";
  }
  if (says("2") || hints_at_other_axes(heading)) {
    doubt_ = text.error(excerpt(trimmed(heading)) + " suggests that its points are not in RAS millimetres",
                        kNameTheAxesCure);
  }
}

void PointTable::take_numbers() {
  const TextTable& text = table_.text();
  const std::span<const double> row = table_.numbers();
  if (!is_lps_) {
    const std::vector<std::string>& header = text.header();
    if (header.size() > 3 && column_key(header[0]) == "x" && column_key(header[3]) == "t" &&
        parse_number(text.cell(3)) == 0) {
      throw text.error("ANTs writes the header x,y,z,t, and its points are in LPS", kNameTheAxesCure,
                       text.header_line());
    }
    if (doubt_) throw Error(*doubt_);
    is_lps_ = false;
  }
  if (row.size() != 3) {
    throw file_error(text.path(), fmt::format("line {} has {} numbers, not 3", text.row().line, row.size()),
                     "Write one 'x y z' a line, with decimal points");
  }
  const double sign = *is_lps_ ? -1 : 1;
  point_ = to_point({sign * row[0], sign * row[1], row[2]});
  if (!is_finite(to_vec3(*point_))) throw text.error("a coordinate is not finite", "Correct or remove it");
}

std::vector<Point> read_points(const Path& path) {
  PointTable rows(ByteReader(open_file(path)), {});
  std::vector<Point> points;
  while (rows.next()) {
    if (rows.point()) points.push_back(*rows.point());
  }
  rows.table().require_numbers();
  return points;
}

}  // namespace tracta::mri

// Tables of points, one `x y z` a line.
#pragma once

#include <optional>
#include <vector>

#include "base/io/number_table.hpp"
#include "tracta/fibres.hpp"

namespace tracta::mri {

/// Heads the points that Tracta writes, whose axes no other comment then puts in doubt.
inline constexpr std::string_view kRasPointsLine = "# x y z in world RAS millimetres\n";

/// Gives world RAS millimetres. LPS is turned where the header or a CoordinateSystem line says so, and a file
/// that only hints at other axes or units is refused.
class PointTable {
 public:
  /// `rules.headers` is set here.
  PointTable(ByteReader input, NumberRules rules);

  /// Goes to the next row of any kind, and is false after the last.
  bool next();
  /// Empty for a title, a header, a comment or an empty row.
  const std::optional<Point>& point() const { return point_; }
  const NumberTable& table() const { return table_; }

 private:
  void take_text();
  void take_numbers();

  NumberTable table_;
  std::optional<Point> point_;
  /// Whether the header names the axes, which a later line must not contradict.
  bool has_named_axes_ = false;
  /// Empty until the file has said.
  std::optional<bool> is_lps_;
  std::optional<Error> doubt_;
};

std::vector<Point> read_points(const Path& path);

}  // namespace tracta::mri

#include "mri/volume_io/points_file.hpp"

#include <fmt/core.h>

#include "base/io/number_table.hpp"
#include "base/math/algebra.hpp"

namespace tracta::mri {

std::vector<Point> read_points(const Path& path) {
  std::vector<Point> points;
  const auto add = [&](std::span<const double> row, std::size_t line) {
    if (row.size() != 3) {
      throw file_error(path, fmt::format("line {} has {} numbers, not 3", line, row.size()),
                       "Write one 'x y z' a line, with decimal points");
    }
    const Point point = to_point({row[0], row[1], row[2]});
    if (!is_finite(to_vec3(point))) {
      throw file_error(path, fmt::format("line {} has a coordinate that is not finite", line),
                       "Correct or remove it");
    }
    points.push_back(point);
  };
  read_number_rows(path, add, "x y z");
  return points;
}

}  // namespace tracta::mri

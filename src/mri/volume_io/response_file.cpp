#include "mri/volume_io/response_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/core/text.hpp"
#include "base/io/number_table.hpp"
#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

/// Far above any response or set of directions.
constexpr std::uint64_t kMaxSphereFileBytes = 4 << 20;

std::vector<double> shells_named_in(std::string_view comment) {
  const std::string lower = lower_case(comment);
  const std::vector<std::string_view> found = words(lower, " \t#:,;|\"");
  std::vector<double> b_values;
  if (found.empty() || found.front() != "shells") return b_values;
  for (const std::string_view word : std::span(found).subspan(1)) {
    const std::optional<double> b = parse_number(word);
    if (!b || !std::isfinite(*b)) return {};
    b_values.push_back(*b);
  }
  return b_values;
}

void require_finite(const NumberTable& table) {
  if (!std::ranges::all_of(table.numbers(), [](double number) { return std::isfinite(number); }))
    throw table.text().error("a number is not finite", "Correct it");
}

}  // namespace

ResponseFile read_response(const Path& path) {
  NumberTable table(ByteReader(open_file(path)), {.has_one_column = true, .max_bytes = kMaxSphereFileBytes});
  ResponseFile file;
  Response& rows = file.response;
  while (table.next()) {
    const std::span<const double> numbers = table.numbers();
    if (numbers.empty()) {
      if (file.b_values.empty()) file.b_values = shells_named_in(table.text().row().text);
      continue;
    }
    require_finite(table);
    if (!rows.empty() && numbers.size() != rows.front().size()) {
      throw table.text().error(fmt::format("it has {}, and the first row has {}",
                                           count_of(numbers.size(), "number"), rows.front().size()),
                               "Give every shell as many, with zeros for the terms that it lacks");
    }
    rows.emplace_back(numbers.begin(), numbers.end());
  }
  table.require_numbers();
  // One shell's terms may stand in a column. They alternate in sign, which a tissue's mean signals never do.
  if (rows.size() > 1 && rows[0].size() == 1 && rows[1][0] < -0.05 * rows[0][0]) {
    for (const std::vector<double>& row : std::span(rows).subspan(1)) rows.front().push_back(row[0]);
    rows.resize(1);
  }
  if (file.b_values.size() != rows.size()) file.b_values.clear();
  return file;
}

std::string format_response(const ResponseFile& file) {
  std::string text = fmt::format("# Shells: {}\n", fmt::join(file.b_values, ","));
  for (const std::vector<double>& row : file.response) text += fmt::format("{}\n", fmt::join(row, " "));
  return text;
}

std::vector<Vec3> read_directions(const Path& path) {
  constexpr std::string_view kCure = "Write one 'x y z' a line, or an azimuth and an angle from z in radians";
  NumberTable table(ByteReader(open_file(path)),
                    {.headers = {"x y z", "az el", "azimuth elevation"}, .max_bytes = kMaxSphereFileBytes});
  std::vector<Vec3> directions;
  std::size_t width = 0;
  while (table.next()) {
    const std::span<const double> row = table.numbers();
    if (row.empty()) continue;
    require_finite(table);
    if (width == 0) width = row.size();
    if (row.size() != width || width < 2 || width > 3)
      throw table.text().error(fmt::format("it has {}", count_of(row.size(), "number")), kCure);
    if (width == 2 && std::max(std::abs(row[0]), std::abs(row[1])) > 2.01 * std::numbers::pi)
      throw table.text().error("its angles look like degrees", kCure);
    directions.push_back(width == 3 ? normalised({row[0], row[1], row[2]})
                                    : Vec3{std::sin(row[1]) * std::cos(row[0]),
                                           std::sin(row[1]) * std::sin(row[0]), std::cos(row[1])});
    if (!(norm(directions.back()) > 0.5)) throw table.text().error("its vector has no direction", kCure);
  }
  table.require_numbers();
  return directions;
}

}  // namespace tracta::mri

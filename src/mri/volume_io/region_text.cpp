#include "mri/volume_io/region_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/core/text.hpp"
#include "mri/volume/regions.hpp"

namespace tracta::mri {
namespace {

std::vector<double> region_numbers(std::string_view list, std::size_t count, std::string_view form) {
  std::vector<double> numbers;
  const std::vector<std::string_view> cells = split(trimmed(list, " ()[]"), ',');
  for (const std::string_view cell : cells) {
    if (const auto number = parse_number(trimmed(cell))) numbers.push_back(*number);
  }
  if (cells.size() != count || numbers.size() != count)
    throw UsageError(fmt::format("write it as {}.", form));
  return numbers;
}

std::optional<Region> parse_shape(std::string_view text) {
  if (text.starts_with("box:")) {
    const std::vector<double> corners = region_numbers(text.substr(4), 6, "box:X0,Y0,Z0,X1,Y1,Z1");
    Box box;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      box.low[axis] = std::min(corners[axis], corners[axis + 3]);
      box.high[axis] = corners[axis] < corners[axis + 3] ? corners[axis + 3] : corners[axis];
    }
    return box;
  }
  if (text.starts_with("plane:")) {
    const std::vector<std::string_view> sides = split(text.substr(6), '=');
    const std::string_view axis = trimmed(sides.front());
    if (sides.size() != 2 || (axis != "x" && axis != "y" && axis != "z"))
      throw UsageError("write it as plane:x=0, with x, y or z.");
    return Plane{axis.front() - 'x', region_numbers(sides.back(), 1, "plane:x=0").front()};
  }
  const bool named = text.starts_with("sphere:");
  const bool numeric = text.find(',') != std::string_view::npos &&
                       text.find_first_not_of("0123456789+-.,;e ()[]") == std::string_view::npos;
  if (!named && !numeric) return std::nullopt;
  const std::vector<double> numbers = region_numbers(text.substr(named ? 7 : 0), 4, "X,Y,Z,R");
  return Sphere{{numbers[0], numbers[1], numbers[2]}, numbers[3]};
}

}  // namespace

std::variant<Region, ImageRegion> parse_region(std::string_view text) {
  std::error_code ignored;
  if (exists(Path(text), ignored)) return ImageRegion{text};
  try {
    if (const std::optional<Region> shape = parse_shape(lower_case(trimmed(text)))) {
      validate_region(*shape);
      return *shape;
    }
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("the region {}: {}", excerpt(text), error.what()));
  }
  const std::size_t colon = text.rfind(':');
  const auto label =
      colon == std::string_view::npos ? std::nullopt : parse_number(trimmed(text.substr(colon + 1)));
  return label ? ImageRegion{text.substr(0, colon), label} : ImageRegion{text};
}

void check_region_file(const Path& path) {
  if (std::error_code missing; !exists(path, missing))
    throw file_error(path, "there is no such file", fmt::format("A region is {}", kRegionForms));
}

}  // namespace tracta::mri

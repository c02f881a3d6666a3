#include "base/io/suffixes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/core/text.hpp"

namespace tracta {

bool has_suffix(const Path& path, std::string_view suffixes) {
  // A shell ends the name of a folder with a slash.
  const std::string name = lower_case(trimmed(path.native(), "/"));
  return std::ranges::any_of(
      words(suffixes), [&](std::string_view suffix) { return name.ends_with(fmt::format(".{}", suffix)); });
}

Path without_gz(const Path& path) { return has_suffix(path, "gz") ? Path(path).replace_extension() : path; }

std::string suffixes_in_words(const std::vector<std::string>& suffixes) {
  return fmt::format(".{} or .{}", fmt::join(suffixes.begin(), suffixes.end() - 1, ", ."), suffixes.back());
}

}  // namespace tracta

#include "base/core/file_names.hpp"

#include <algorithm>
#include <vector>

#include "base/core/text.hpp"

namespace tracta {

std::string without_folders(std::string text, std::span<const Path> files) {
  std::vector<Path> longest_first(files.begin(), files.end());
  // One path may be the end of another.
  std::ranges::sort(longest_first, std::greater(), [](const Path& path) { return path.native().size(); });
  for (const Path& path : longest_first) {
    if (!path.has_parent_path()) continue;
    replace_all(text, path.native(), (path.has_filename() ? path : path.parent_path()).filename().native());
  }
  return text;
}

}  // namespace tracta

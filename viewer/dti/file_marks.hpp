#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "base/core/failure.hpp"

namespace tracta::viewer {

/// How some files were when the viewer started. It reads many of them only later, and must not then show or
/// save the results of another run beside those of the first.
class FileMarks {
 public:
  /// Passes over what is no regular file.
  explicit FileMarks(const std::vector<Path>& files) {
    for (const Path& file : files) {
      if (std::error_code missing; is_regular_file(file, missing)) marks_[file] = mark_of(file);
    }
  }

  void refuse_changes() const {
    for (const auto& [file, earlier] : marks_) {
      if (mark_of(file) != earlier)
        throw file_error(file, "it has changed since the viewer opened it", "Start the viewer again");
    }
  }

 private:
  /// Its time and size, which are the same for every file that is missing.
  using Mark = std::pair<std::filesystem::file_time_type, std::uintmax_t>;

  static Mark mark_of(const Path& file) {
    std::error_code missing;
    return {last_write_time(file, missing), file_size(file, missing)};
  }

  std::map<Path, Mark> marks_;
};

}  // namespace tracta::viewer

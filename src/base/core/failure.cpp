#include "base/core/failure.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace tracta {
namespace {

std::string_view cure_for(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return "The disk is full: free some space, or write to another disk";
    case EFBIG:
      return "Raise the limit on file size (ulimit -f), or write to another disk";
    case EACCES:
    case EPERM:
    case EROFS:
      return "Change the permissions, or use another folder";
    case EISDIR:
      return "Name a file, not a folder";
    case EIO:
      return "Check the disk and its connection";
    case ENOMEM:
      return "Raise the limit on memory, or use a larger machine";
    default:
      return "Check the path";
  }
}

}  // namespace

Error file_error(const Path& file, std::string_view cause, std::string_view cure) {
  return Error{fmt::format("{}: {}. {}.", file.string(), cause, cure)};
}

Error system_error(const Path& file, std::string_view action, int error_number) {
  return file_error(file, fmt::format("cannot {}: {}", action, std::generic_category().message(error_number)),
                    cure_for(error_number));
}

Error damaged_file_error(const Path& file, std::string_view cause) {
  return file_error(file, cause, "Copy or export the file again");
}

}  // namespace tracta

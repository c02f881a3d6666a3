#pragma once

#include <string>
#include <string_view>

#include "base/core/failure.hpp"

namespace tracta {

/// One compiled program, kept between runs in $XDG_CACHE_HOME/tracta or ~/.cache/tracta. The cache only
/// saves time, so a file that cannot be read or written, or is damaged, is no error.
class ProgramCache {
 public:
  /// `key` is everything on which the binary depends.
  ProgramCache(std::string_view name, std::string_view key);

  /// Empty where there is none.
  std::string load() const;
  void store(std::string_view binary) const;

 private:
  Path file_;
};

}  // namespace tracta

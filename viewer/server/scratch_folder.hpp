#pragma once

#include "base/core/failure.hpp"

namespace tracta::viewer {

/// A new folder that only this user can enter, and that goes with all it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace tracta::viewer

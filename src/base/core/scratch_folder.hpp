#pragma once

#include "base/core/failure.hpp"

namespace tracta {

/// A new folder in $TMPDIR that only this user can enter, and that goes with all it holds. Making one also
/// removes those that killed jobs of this user have left on this machine.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const Path& path() const { return path_; }

 private:
  Path path_;
  /// Holds a lock on the folder, which ends with the process however that ends.
  int lock_ = -1;
};

}  // namespace tracta

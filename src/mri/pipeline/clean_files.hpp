// The files of a cleaned scan.
#pragma once

#include <string>

#include "mri/pipeline/cleaning.hpp"
#include "mri/pipeline/scan_files.hpp"

namespace tracta::mri {

/// The text of motion.csv.
std::string motion_table(const MotionRecord& record, std::span<const Gradient> gradients);

class CleanFiles {
 public:
  /// Make it before the long work. `suffix` is one of `image_suffixes`.
  CleanFiles(Outputs& outputs, Path folder, std::string suffix);

  Summary write(const Cleaned& cleaned, const Job& job);

 private:
  Path folder_;
  std::string suffix_;
  ScanFiles scan_files_;
};

}  // namespace tracta::mri

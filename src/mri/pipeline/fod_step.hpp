// From a scan to its mask, a checked gradient table, its responses and its FODs.
#pragma once

#include <optional>
#include <vector>

#include "mri/pipeline/fit_step.hpp"
#include "tracta/fod.hpp"

namespace tracta::mri {

struct FodSettings {
  /// Without its mask. The files below take the place of its responses and its directions.
  FodOptions options;
  std::vector<Path> response_files;
  std::optional<Path> directions_file;
  RegionSource mask{"auto"};
  TableCheck table_check = TableCheck::mend;
};

}  // namespace tracta::mri

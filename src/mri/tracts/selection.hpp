#pragma once

#include <limits>
#include <span>
#include <vector>

#include "base/device/cpu_backend.hpp"
#include "mri/volume/regions.hpp"

namespace tracta::mri {

struct SelectionOptions {
  std::vector<Region> include;
  std::vector<Region> exclude;
  /// Millimetres. A fibre of just such a length is kept.
  double min_length = 0;
  double max_length = std::numeric_limits<double>::infinity();
};

/// Keeps the fibres of the right length that touch every included region and no excluded one.
class FibreSelection {
 public:
  FibreSelection(const SelectionOptions& options, const Execution& execution);

  bool keeps(std::span<const Point> fibre) const;

 private:
  RegionFilter regions_;
  double min_length_;
  double max_length_;
  CpuBackend backend_;
};

}  // namespace tracta::mri

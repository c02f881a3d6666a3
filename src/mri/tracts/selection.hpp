#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/core/option_table.hpp"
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

/// The two lengths.
OptionTable<SelectionOptions> selection_option_table();

/// Keeps the fibres of the right length that touch every included region and no excluded one.
class FibreSelection {
 public:
  FibreSelection(const SelectionOptions& options, const Execution& execution);

  /// Any thread may call it.
  bool keeps(std::span<const Point> fibre) const;

  /// Around the ends and middles of the fibres that were tried. Without any it is not finite.
  Box extent() const;

  /// Call it after the last fibre. Warns of each region that lies far outside the fibres that were tried,
  /// and of a selection that kept none of them or only one.
  void warn_of_outcome(std::uint64_t tried, std::uint64_t kept, const Execution& execution) const;

 private:
  /// The least of x, y and z over some points of every fibre, and then of -x, -y and -z.
  using Extremes = std::array<std::atomic<float>, 6>;

  void note_extremes(std::span<const Point> fibre) const;

  SelectionOptions options_;
  std::shared_ptr<Extremes> extremes_ = std::make_shared<Extremes>();
  RegionFilter regions_;
  CpuBackend backend_;
};

}  // namespace tracta::mri

// Cubic classifiers multiplied out. The sum over vectors of c (gamma x·z + coef0)³ is one polynomial in the
// descriptor's levels, with a coefficient for each triple of bins. A frame has some 23 bins that are not
// zero, so it needs some 2,600 of them, however many vectors there are.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "capsule/classify/descriptor.hpp"
#include "tracta/capsule.hpp"

namespace tracta::capsule {

inline constexpr std::size_t kModelZones = std::tuple_size_v<ZoneScores>;

/// A decision value for each zone, before `rho` is taken from it.
using ZoneSums = std::array<double, kModelZones>;

/// Slot 0 stands for the constant 1, and the bins that any vector uses follow it in order.
inline constexpr std::size_t kMaxSlots = kDescriptorBins + 1;

/// The cell of the slots i ≥ j ≥ k is `plane_start(i) + row_start(j) + k`.
constexpr std::size_t plane_start(std::size_t i) { return i * (i + 1) * (i + 2) / 6; }
constexpr std::size_t row_start(std::size_t j) { return j * (j + 1) / 2; }

/// The slots in which a descriptor is not zero, rising from slot 0, and their levels.
struct FilledSlots {
  std::size_t count = 0;
  std::array<std::uint32_t, kMaxSlots> slots;
  std::array<double, kMaxSlots> levels;
};

class CubicTable {
 public:
  /// Takes the zones that are cubic, unless their vectors are so full that summing over them is quicker.
  /// The threads change no bit.
  CubicTable(const CapsuleModel& model, const Execution& execution);

  bool holds(std::size_t zone) const { return holds_[zone]; }
  bool is_empty() const { return cells_ == nullptr; }

  /// The four zones' coefficients of a cell lie side by side, and are 0 for a zone that it does not hold.
  std::span<const double> coefficients() const { return {cells_.get(), plane_start(slots_) * kModelZones}; }
  /// 0 for a bin that no vector uses.
  const std::array<std::uint32_t, kDescriptorBins>& slot_of_bin() const { return slot_of_bin_; }

  FilledSlots filled_slots(const Descriptor& descriptor) const;

 private:
  std::array<bool, kModelZones> holds_{};
  std::array<std::uint32_t, kDescriptorBins> slot_of_bin_{};
  std::size_t slots_ = 0;
  std::shared_ptr<double[]> cells_;
};

ZoneSums sum_cubic_simd(const CubicTable& table, const FilledSlots& filled);

}  // namespace tracta::capsule

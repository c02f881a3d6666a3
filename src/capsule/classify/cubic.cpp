#include "capsule/classify/cubic.hpp"

#include <algorithm>
#include <vector>

#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "capsule/model/svm.hpp"

namespace tracta::capsule {
namespace {

/// A vector of n entries adds to about n³/6 cells. Past this many cells an entry, which is at some 55 entries
/// a vector, expanding takes longer than summing over the vectors takes for a short exam.
constexpr std::size_t kMaxCellsPerEntry = 600;

bool is_worth_expanding(const Svm& svm) {
  if (svm.kernel != SvmKernel::polynomial || svm.degree != 3 || svm.coefficients.empty()) return false;
  std::size_t cells = 0;
  for (std::size_t vector = 0; vector < svm.coefficients.size(); ++vector)
    cells += plane_start(svm.starts[vector + 1] - svm.starts[vector] + 1);
  return cells <= kMaxCellsPerEntry * (svm.bins.size() + svm.coefficients.size());
}

/// One zone's vectors, each as the factors of gamma x·z + coef0 by slot.
class SlotVectors {
 public:
  SlotVectors(const Svm& svm, double unit, const std::array<std::uint32_t, kDescriptorBins>& slot_of_bin) {
    slots_.reserve(svm.bins.size() + svm.coefficients.size());
    factors_.reserve(slots_.capacity());
    for (std::uint32_t vector = 0; vector < svm.coefficients.size(); ++vector) {
      const auto first = static_cast<std::uint32_t>(slots_.size());
      const auto add = [&](std::uint32_t slot, double factor) {
        uses_[slot].push_back({svm.coefficients[vector], first, static_cast<std::uint32_t>(slots_.size())});
        slots_.push_back(slot);
        factors_.push_back(factor);
      };
      add(0, svm.coef0);
      for (std::size_t entry = svm.starts[vector]; entry < svm.starts[vector + 1]; ++entry)
        add(slot_of_bin[svm.bins[entry]], svm.gamma * unit * svm.values[entry]);
    }
  }

  /// Adds c x_i x_j x_k, in the order of the vectors, to every cell of the plane i. One plane fits the cache.
  void add_to_plane(std::size_t i, double* plane) const {
    for (const Use& use : uses_[i]) {
      const std::uint32_t* const slots = &slots_[use.first];
      const double* const factors = &factors_[use.first];
      const std::size_t last = use.own - use.first;
      const double outer = use.coefficient * factors[last];
      // Two rows at a time share the loads of their common columns.
      std::size_t j = 0;
      for (; j < last; j += 2) {
        double* const row = plane + row_start(slots[j]);
        double* const next_row = plane + row_start(slots[j + 1]);
        const double weight = outer * factors[j];
        const double next_weight = outer * factors[j + 1];
        for (std::size_t k = 0; k <= j; ++k) {
          const double factor = factors[k];
          row[slots[k]] += weight * factor;
          next_row[slots[k]] += next_weight * factor;
        }
        next_row[slots[j + 1]] += next_weight * factors[j + 1];
      }
      if (j == last) {
        const double weight = outer * factors[j];
        for (std::size_t k = 0; k <= j; ++k) plane[row_start(i) + slots[k]] += weight * factors[k];
      }
    }
  }

 private:
  /// A vector that has a slot: where its entries begin, and which of them is that slot's.
  struct Use {
    double coefficient;
    std::uint32_t first;
    std::uint32_t own;
  };

  std::vector<std::uint32_t> slots_;
  std::vector<double> factors_;
  std::array<std::vector<Use>, kMaxSlots> uses_;
};

/// In how many orders the cube holds the product of these slots.
double orders_of(std::size_t i, std::size_t j, std::size_t k) {
  return i == k ? 1 : i == j || j == k ? 3 : 6;
}

}  // namespace

CubicTable::CubicTable(const CapsuleModel& model, const Execution& execution) {
  for (std::size_t zone = 0; zone < kModelZones; ++zone) {
    holds_[zone] = is_worth_expanding(model.zones[zone]);
    if (!holds_[zone]) continue;
    slots_ = 1;
    for (const std::uint8_t bin : model.zones[zone].bins) slot_of_bin_[bin] = 1;
  }
  if (slots_ == 0) return;
  for (std::uint32_t& slot : slot_of_bin_) {
    if (slot != 0) slot = static_cast<std::uint32_t>(slots_++);
  }

  cells_ = allocate_zeroed<double>(plane_start(slots_) * kModelZones);
  Progress progress(execution, "Preparing the model", std::ranges::count(holds_, true) * slots_);
  for (std::size_t zone = 0; zone < kModelZones; ++zone) {
    if (!holds_[zone]) continue;
    const SlotVectors vectors(model.zones[zone], feature_unit(model.scale), slot_of_bin_);
    parallel_for(thread_count(execution), slots_, [&](std::size_t turn, unsigned) {
      // The largest planes go first.
      const std::size_t i = slots_ - 1 - turn;
      std::vector<double> plane(row_start(i + 1));
      vectors.add_to_plane(i, plane.data());
      for (std::size_t j = 0, cell = 0; j <= i; ++j) {
        for (std::size_t k = 0; k <= j; ++k, ++cell) {
          if (plane[cell] != 0)
            cells_[(plane_start(i) + cell) * kModelZones + zone] = orders_of(i, j, k) * plane[cell];
        }
      }
      progress.advance(1);
    });
  }
}

FilledSlots CubicTable::filled_slots(const Descriptor& descriptor) const {
  FilledSlots filled;
  filled.slots[0] = 0;
  filled.levels[0] = 1;
  filled.count = 1;
  for (std::size_t bin = 0; bin < kDescriptorBins; ++bin) {
    if (descriptor[bin] == 0 || slot_of_bin_[bin] == 0) continue;
    filled.slots[filled.count] = slot_of_bin_[bin];
    filled.levels[filled.count++] = descriptor[bin];
  }
  return filled;
}

}  // namespace tracta::capsule

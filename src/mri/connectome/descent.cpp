#include "mri/connectome/descent.hpp"

#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/core/memory.hpp"
#include "mri/connectome/sweep.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kSettleStretch = 4096;
/// The threads' copies of the lobes take no more, unless one alone does.
constexpr std::size_t kWorkingLobeBytes = std::size_t{1} << 30;

class SweepingDescent {
 public:
  SweepingDescent(const SiftModel& model, const Host& host) : model_(model), host_(host) {
    const std::size_t lobes = model.targets.size();
    const std::size_t room = std::max<std::size_t>(kWorkingLobeBytes / (lobes * sizeof(WorkingLobe)), 1);
    copies_.resize(std::min({std::size_t{host.threads}, model.lengths.blocks.size(), room}));
    for (auto& copy : copies_) (copy = allocate_zeroed<WorkingLobe>(lobes))[0] = {};
    for (std::uint32_t lobe = 0; lobe < lobes; ++lobe) {
      const std::uint64_t length = model.lengths.traffic[lobe];
      if (length == 0) {
        unreached_misfit_ += model.targets[lobe] * model.targets[lobe];
        continue;
      }
      const auto all = static_cast<float>(length);
      reached_.push_back({lobe, model.steers[lobe] ? all : -all, model.targets[lobe]});
      copies_[0][lobe].weight_sum = length * static_cast<std::uint64_t>(kSumScale);
    }
  }

  SiftCost operator()(std::span<double> logs) const {
    std::vector<double> misfits((reached_.size() + kSettleStretch - 1) / kSettleStretch);
    host_.for_each(misfits.size(), [&](std::size_t stretch, unsigned) {
      const auto rest = std::span(reached_).subspan(stretch * kSettleStretch);
      misfits[stretch] = settle(rest.first(std::min(kSettleStretch, rest.size())));
    });

    const std::vector<FibreBlock>& blocks = model_.lengths.blocks;
    std::vector<double> penalties(blocks.size());
    std::atomic<std::size_t> next = 0;
    host_.for_each(copies_.size(), [&](std::size_t copy, unsigned) {
      std::vector<LobeState> scratch;
      for (std::size_t block = next++; block < blocks.size(); block = next++) {
        throw_if_cancelled(host_.execution);
        penalties[block] = sweep_block(blocks[block], static_cast<float>(model_.penalty_scale),
                                       copies_[copy].get(), &logs[blocks[block].first_place], scratch);
      }
    });
    return {std::accumulate(misfits.begin(), misfits.end(), unreached_misfit_),
            std::accumulate(penalties.begin(), penalties.end(), 0.0)};
  }

 private:
  struct Reached {
    std::uint32_t lobe;
    /// As in LobeState.
    float length;
    double target;
  };

  /// Turns the lobes' sums into their states, and returns their misfit.
  double settle(std::span<const Reached> lobes) const {
    double misfit = 0;
    for (const auto& [lobe, length, target] : lobes) {
      std::uint64_t weight_sum = 0, log_sum = 0;
      for (const auto& copy : copies_) {
        weight_sum += copy[lobe].weight_sum;
        log_sum += copy[lobe].log_sum;
      }
      const double excess = static_cast<double>(static_cast<std::int64_t>(weight_sum)) / kSumScale - target;
      const float mean_log =
          static_cast<float>(static_cast<std::int64_t>(log_sum)) / (kSumScale * std::abs(length));
      const LobeState state{static_cast<float>(excess), mean_log, std::exp(mean_log), length};
      for (const auto& copy : copies_) copy[lobe] = {state};
      misfit += excess * excess;
    }
    return misfit;
  }

  const SiftModel& model_;
  const Host& host_;
  std::vector<std::shared_ptr<WorkingLobe[]>> copies_;
  std::vector<Reached> reached_;
  double unreached_misfit_ = 0;
};

}  // namespace

Descent simd_descent(const SiftModel& model, const Host& host) { return SweepingDescent(model, host); }

}  // namespace tracta::mri

#include "mri/tracts/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/core/progress.hpp"
#include "base/math/algebra.hpp"
#include "mri/tracts/measures.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

/// Points are floats, so twenty steps of 0.5 mm add up to 10 mm only within about this share.
constexpr double kLengthRounding = 1e-5;

}  // namespace

OptionTable<SelectionOptions> selection_option_table() {
  static constexpr std::array kOptions{
      option_for<SelectionOptions, &SelectionOptions::min_length>(
          {"min_length", "MM", "Drop shorter fibres", "the minimum length"}),
      option_for<SelectionOptions, &SelectionOptions::max_length>(
          {"max_length", "MM", "Drop longer fibres", "the maximum length"}),
  };
  return kOptions;
}

FibreSelection::FibreSelection(const SelectionOptions& options, const Execution& execution)
    : options_(options),
      regions_(options.include, options.exclude, RegionFilter::Tested::points_and_long_steps),
      backend_(choose_cpu_backend(execution)) {
  if (options.min_length > options.max_length)
    throw UsageError("--min-length is above --max-length, so no fibre could be kept.");
  for (std::atomic<float>& least : *extremes_) least = INFINITY;
}

bool FibreSelection::keeps(std::span<const Point> fibre) const {
  note_extremes(fibre);
  if (options_.min_length > 0 || std::isfinite(options_.max_length)) {
    const double length = fibre_length(fibre, backend_);
    if (length < options_.min_length * (1 - kLengthRounding) ||
        length > options_.max_length * (1 + kLengthRounding))
      return false;
  }
  return regions_.keeps(fibre);
}

void FibreSelection::note_extremes(std::span<const Point> fibre) const {
  if (fibre.empty()) return;
  // The ends and the middle are enough to tell what is far away.
  const auto lower = [](std::atomic<float>& least, float value) {
    float seen = least.load(std::memory_order_relaxed);
    while (value < seen && !least.compare_exchange_weak(seen, value)) continue;
  };
  const auto note = [&](std::size_t axis, float first, float middle, float last) {
    lower((*extremes_)[axis], std::min(std::min(first, middle), last));
    lower((*extremes_)[axis + 3], -std::max(std::max(first, middle), last));
  };
  const Point &first = fibre.front(), &middle = fibre[fibre.size() / 2], &last = fibre.back();
  note(0, first.x, middle.x, last.x);
  note(1, first.y, middle.y, last.y);
  note(2, first.z, middle.z, last.z);
}

Box FibreSelection::extent() const {
  const Extremes& least = *extremes_;
  return {{least[0], least[1], least[2]}, {-least[3], -least[4], -least[5]}};
}

void FibreSelection::warn_of_outcome(std::uint64_t tried, std::uint64_t kept,
                                     const Execution& execution) const {
  if (const Box fibres = extent(); is_finite(fibres.low)) {
    warn_of_far_regions(options_.include, options_.exclude, fibres, "the fibres",
                        std::ranges::max(fibres.high - fibres.low) / 2, execution);
  }
  if (kept < std::min<std::uint64_t>(tried, 2)) {
    warn(execution,
         fmt::format("{} fibre was kept. Check the lengths, and that the regions lie where the fibres do.",
                     kept == 0 ? "no" : "only one"));
  }
}

}  // namespace tracta::mri

// The fit with voxels across the lanes. A tile of voxels is read one volume at a time, so that memory is
// read in runs, and is then solved a group of lanes at a time from the cache.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "mri/dti/fit_backends.hpp"
#include "mri/volume/samples.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/dti/fit_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/dti/solve-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

constexpr std::size_t kTileVoxels = 256;
/// A cache line more than the tile, so that one group's samples fall in different sets of the cache.
constexpr std::size_t kTileStride = kTileVoxels + 16;
/// The six components, then these.
constexpr std::size_t kS0Row = 6;
constexpr std::size_t kResidualRow = 7;

/// Scanners store 16-bit integers, so those are read where they lie. Returns how many it converted.
template <class Stored>
HWY_INLINE std::size_t log_of_integers(const Image& scan, std::size_t first, std::size_t count, float* to) {
  const Stored* const stored = static_cast<const Stored*>(scan.samples.get()) + first;
  const Floats slope = splat(static_cast<float>(scan.slope));
  std::size_t done = 0;
  for (; done + kLanes <= count; done += kLanes) {
    const Floats sample =
        ConvertTo(kFloats, PromoteTo(kInts, LoadU(hn::Rebind<Stored, FloatTag>(), stored + done)));
    store(IfThenElse(Gt(sample, zeros()), log2_of(slope * Max(sample, splat(1))), splat(-INFINITY)),
          to + done);
  }
  return done;
}

class TileFitter {
 public:
  explicit TileFitter(const FitJob& job)
      : job_(job),
        rows_(float_rows(job.design)),
        logs_(hwy::AllocateAligned<float>(rows_.size() * kTileStride)),
        scratch_(hwy::AllocateAligned<float>(2 * rows_.size() * kLanes)) {}

  std::size_t fit(std::size_t first, std::size_t count) {
    if (job_.mask != nullptr) {
      for (; count > 0 && job_.mask[first + count - 1] == 0;) --count;
      for (; count > 0 && job_.mask[first] == 0; --count) ++first;
      if (count == 0) return 0;
    }
    read_logs(first, count);
    std::size_t fitted = 0;
    for (std::size_t at = 0; at < count; at += kLanes)
      fitted += fit_group(first, at, wanted_workers(first + at, count - at));
    measure_simd(results_[0], kTileStride, first, count, job_.planes);
    if (float* const s0 = job_.planes.plane(Map::s0)) std::copy_n(results_[kS0Row], count, s0 + first);
    if (float* const residual = job_.planes.plane(Map::residual))
      std::copy_n(results_[kResidualRow], count, residual + first);
    return fitted;
  }

 private:
  void read_logs(std::size_t first, std::size_t count) {
    const Image& scan = job_.scan;
    const std::size_t bytes = sample_bytes(scan.type);
    // With such a slope one float product is the exact product rounded, as read_samples gives it.
    const bool plainly_scaled = scan.intercept == 0 && scan.slope > 1e-30 && scan.slope < 1e30 &&
                                static_cast<float>(scan.slope) == scan.slope;
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      const std::size_t start = job_.design.volumes[k] * scan.grid.voxel_count() + first;
      float* const to = logs_.get() + k * kTileStride;
      // There are more volumes than the hardware can follow by itself.
      const std::size_t next_end = std::min(start + count + kTileVoxels, sample_count(scan));
      for (std::size_t byte = (start + count) * bytes; byte < next_end * bytes; byte += 64) {
        __builtin_prefetch(static_cast<const char*>(scan.samples.get()) + byte, 0, 2);
      }
      std::size_t done = 0;
      if (plainly_scaled && scan.type == SampleType::int16)
        done = log_of_integers<std::int16_t>(scan, start, count, to);
      if (plainly_scaled && scan.type == SampleType::uint16)
        done = log_of_integers<std::uint16_t>(scan, start, count, to);
      if (done == count) continue;
      std::fill_n(to + count, kLanes, 1.0F);
      read_samples(scan, start + done, std::span(to + done, count - done));
      for (; done < count; done += kLanes) store(log_or_minus_infinity(load(to + done)), to + done);
    }
  }

  HWY_INLINE Flags wanted_workers(std::size_t voxel, std::size_t count) const {
    if (job_.mask == nullptr) return FirstN(kFloats, std::min(count, kLanes));
    float inside[kLanes] = {};
    std::copy_n(job_.mask + voxel, std::min(count, kLanes), inside);
    return Gt(load(inside), zeros());
  }

  /// One round of least squares. Returns the lanes in which floats sufficed.
  template <class Weight>
  HWY_NOINLINE Flags refine(const LogSamples& samples, Solutions& s, Flags* determined = nullptr) {
    NormalEquations equations(rows_, samples, s, scratch_.get(), Weight());
    equations.correct(s);
    if (determined != nullptr) *determined = equations.determines_tensor();
    return equations.is_well_conditioned();
  }

  /// Solves again, by their usable samples alone, the lanes in `gaps`. Returns those that have a tensor.
  Flags solve_with_gaps(const LogSamples& samples, Flags gaps, Solutions& s) {
    Solutions partial{zeros(), zeros(), zeros(), zeros(), zeros(), zeros(), zeros()};
    Flags determined = gaps;
    refine<EqualWeight>(samples, partial, &determined);
    determined = And(determined, gaps);
    if (job_.method != FitMethod::iwls && any(determined)) refine<EqualWeight>(samples, partial);
    for (std::size_t i = 0; i < kUnknowns; ++i)
      s.x[i] = IfThenElse(gaps, IfThenElseZero(determined, partial.x[i]), s.x[i]);
    return determined;
  }

  Floats rms_error(const LogSamples& samples, const Solutions& s) const {
    const Floats bound = splat(2 * kMaxLog2Weight);
    Floats squares = zeros();
    Floats count = zeros();
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      const Floats y = samples[k];
      const Floats error =
          exp2_of(Max(y, Neg(bound))) - exp2_of(Clamp(predicted(rows_[k], s), Neg(bound), bound));
      squares = squares + IfThenElseZero(is_usable(y), error * error);
      count = count + IfThenElseZero(is_usable(y), splat(1));
    }
    return Min(Sqrt(squares / count) * signal_of(samples.offset), splat(kMaxUsableSample));
  }

  static HWY_INLINE Floats signal_of(Floats log_signal) {
    return exp2_of(Clamp(log_signal, splat(-125), splat(127.49F)));
  }

  std::size_t fit_group(std::size_t first, std::size_t at, Flags wanted) {
    LogSamples samples{logs_.get() + at, kTileStride, zeros()};
    Floats largest = splat(-INFINITY);
    Floats smallest = splat(INFINITY);
    for (std::size_t k = any(wanted) ? 0 : rows_.size(); k < rows_.size(); ++k) {
      largest = Max(largest, load(samples.first + k * kTileStride));
      smallest = Min(smallest, load(samples.first + k * kTileStride));
    }
    wanted = And(wanted, is_usable(largest));
    if (!any(wanted)) {
      for (auto& row : results_) store(zeros(), row + at);
      return 0;
    }
    samples.offset = IfThenElseZero(is_usable(largest), largest);

    Solutions s = solve_unweighted(rows_, samples);
    Flags fitted = And(wanted, is_usable(smallest));
    const Flags gaps = AndNot(fitted, wanted);
    if (any(gaps)) fitted = Or(fitted, solve_with_gaps(samples, gaps, s));
    Flags precise = fitted;
    if (job_.method == FitMethod::iwls && any(fitted))
      precise = And(precise, refine<SignalWeight<true>>(samples, s));
    for (int round = 0; round < reweightings(job_.method) && any(fitted); ++round) {
      precise = And(precise, refine<SignalWeight<false>>(samples, s));
    }

    const Floats to_diffusivity = splat(static_cast<float>(std::numbers::ln2 / job_.design.b_scale));
    for (std::size_t i = 0; i < kSignal; ++i)
      store(IfThenElseZero(precise, s.x[i] * to_diffusivity), results_[i] + at);
    if (job_.planes.plane(Map::s0) != nullptr) {
      store(IfThenElseZero(precise, signal_of(s.x[kSignal] + samples.offset)), results_[kS0Row] + at);
    }
    if (job_.planes.plane(Map::residual) != nullptr) {
      store(IfThenElseZero(precise, rms_error(samples, s)), results_[kResidualRow] + at);
    }
    std::size_t count = CountTrue(kFloats, precise);
    for_each_flag(AndNot(precise, fitted),
                  [&](std::size_t lane) { count += fit_in_doubles(first, at + lane); });
    return count;
  }

  /// For the rare voxel whose weights are too uneven for floats.
  std::size_t fit_in_doubles(std::size_t first, std::size_t at) {
    const std::optional<VoxelFit> fit = fit_voxel(job_, first + at);
    if (!fit) return 0;
    for (std::size_t i = 0; i < kSignal; ++i) results_[i][at] = static_cast<float>(fit->tensor[i]);
    results_[kS0Row][at] = static_cast<float>(fit->s0);
    results_[kResidualRow][at] = static_cast<float>(fit->residual);
    return 1;
  }

  const FitJob& job_;
  std::vector<Row> rows_;
  hwy::AlignedFreeUniquePtr<float[]> logs_;
  hwy::AlignedFreeUniquePtr<float[]> scratch_;
  HWY_ALIGN float results_[kResidualRow + 1][kTileStride] = {};
};

}  // namespace

std::size_t fit_lanes(const FitJob& job, std::size_t first, std::size_t count) {
  TileFitter fitter(job);
  std::size_t fitted = 0;
  for (std::size_t at = 0; at < count; at += kTileVoxels)
    fitted += fitter.fit(first + at, std::min(kTileVoxels, count - at));
  return fitted;
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(fit_lanes);

std::size_t fit_simd(const FitJob& job, std::size_t first, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(fit_lanes)(job, first, count);
}

}  // namespace tracta::mri
#endif

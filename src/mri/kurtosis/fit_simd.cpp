// The fit with voxels across the lanes. Each round sums the distinct products of the normal matrix, and
// solves for a correction by LDLᵀ, which also removes the last round's rounding. Unknowns are to base 2.
#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <vector>

#include "base/core/arithmetic.hpp"
#include "base/math/aligned_floats.hpp"
#include "mri/dti/fit_backends.hpp"
#include "mri/kurtosis/backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/kurtosis/fit_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/dti/log_signal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

constexpr std::size_t kSize = kKurtosisUnknowns;
constexpr std::size_t kTriangle = entry(kSize, 0);
/// So many sums stay in sixteen registers.
constexpr std::size_t kStrip = 12;

/// Sums of weighted columns, each of which has an entry for each row of the design.
class Columns {
 public:
  explicit Columns(const std::vector<std::vector<double>>& columns)
      : rows_(columns.front().size()),
        strips_(divided_upwards(columns.size(), kStrip)),
        values_(strips_ * rows_ * kStrip) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      for (std::size_t k = 0; k < rows_; ++k)
        values_[(c / kStrip * rows_ + k) * kStrip + c % kStrip] = static_cast<float>(columns[c][k]);
    }
  }

  /// `weights` has a vector for each row, and `totals` gets one for each column, in whole strips.
  HWY_NOINLINE void sum(const float* HWY_RESTRICT weights, float* HWY_RESTRICT totals) const {
    const float* value = values_.data();
    for (std::size_t strip = 0; strip < strips_; ++strip) {
      Floats sums[kStrip];
#pragma GCC unroll 12
      for (Floats& total : sums) total = zeros();
      for (std::size_t k = 0; k < rows_; ++k, value += kStrip) {
        const Floats weight = load(weights + k * kLanes);
#pragma GCC unroll 12
        for (std::size_t i = 0; i < kStrip; ++i) sums[i] = MulAdd(splat(value[i]), weight, sums[i]);
      }
#pragma GCC unroll 12
      for (std::size_t i = 0; i < kStrip; ++i) store(sums[i], totals + (strip * kStrip + i) * kLanes);
    }
  }

 private:
  std::size_t rows_;
  std::size_t strips_;
  std::vector<float> values_;
};

/// The products of each two of the design's columns, each once, and which of them each entry of the normal
/// matrix sums.
struct Products {
  explicit Products(const KurtosisDesign& design) {
    std::vector<double> product(design.rows.size());
    const auto is_the_product = [&](const std::vector<double>& known) {
      return std::ranges::equal(known, product, [](double a, double b) { return std::abs(a - b) < 1e-13; });
    };
    for (std::size_t i = 0; i < kSize; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        for (std::size_t k = 0; k < product.size(); ++k) product[k] = design.rows[k][i] * design.rows[k][j];
        const auto found = std::ranges::find_if(distinct, is_the_product);
        of_entry[entry(i, j)] = static_cast<std::size_t>(found - distinct.begin());
        if (found == distinct.end()) distinct.push_back(product);
      }
    }
  }

  /// The design's own columns, which are their products with the last.
  std::vector<std::vector<double>> factors() const {
    std::vector<std::vector<double>> columns;
    columns.reserve(kSize);
    for (std::size_t j = 0; j < kSize; ++j) columns.push_back(distinct[of_entry[entry(kSize - 1, j)]]);
    return columns;
  }

  std::vector<std::vector<double>> distinct;
  std::array<std::size_t, kTriangle> of_entry{};
};

/// The symmetric matrices of one group, as L·D·Lᵀ.
struct Factors {
  /// Returns the lanes in which no pivot lost so many digits to cancellation that floats will not do.
  HWY_NOINLINE Flags factorise(const float* HWY_RESTRICT sums, const std::size_t* HWY_RESTRICT of_entry) {
    Flags sound = Eq(zeros(), zeros());
#pragma GCC unroll 22
    for (std::size_t j = 0; j < kSize; ++j) {
      // The column's rows are independent chains, which overlap.
      Floats column[kSize];
#pragma GCC unroll 22
      for (std::size_t i = j; i < kSize; ++i) column[i] = load(sums + of_entry[entry(i, j)] * kLanes);
      const Floats diagonal = column[j];
#pragma GCC unroll 1
      for (std::size_t k = 0; k < j; ++k) {
        const Floats unscaled = lower[entry(j, k)] * pivots[k];
#pragma GCC unroll 22
        for (std::size_t i = j; i < kSize; ++i)
          column[i] = NegMulAdd(unscaled, lower[entry(i, k)], column[i]);
      }
      pivots[j] = column[j];
      sound = And(sound, Gt(column[j], splat(1e-4F) * diagonal));
      const Floats inverse = lower[entry(j, j)] = splat(1) / column[j];
#pragma GCC unroll 22
      for (std::size_t i = j + 1; i < kSize; ++i) lower[entry(i, j)] = column[i] * inverse;
    }
    return sound;
  }

  /// Adds the solution for this right side to `total`.
  HWY_NOINLINE void add_solution(const float* HWY_RESTRICT right, float* HWY_RESTRICT total) const {
    Floats x[kSize];
#pragma GCC unroll 22
    for (std::size_t i = 0; i < kSize; ++i) {
      x[i] = load(right + i * kLanes);
#pragma GCC unroll 22
      for (std::size_t j = 0; j < i; ++j) x[i] = NegMulAdd(lower[entry(i, j)], x[j], x[i]);
    }
#pragma GCC unroll 22
    for (std::size_t back = 1; back <= kSize; ++back) {
      const std::size_t i = kSize - back;
      x[i] = x[i] * lower[entry(i, i)];
#pragma GCC unroll 22
      for (std::size_t j = kSize - 1; j > i; --j) x[i] = NegMulAdd(lower[entry(j, i)], x[j], x[i]);
      store(load(total + i * kLanes) + x[i], total + i * kLanes);
    }
  }

  /// The rule of determines_kurtosis.
  HWY_INLINE Flags has_sound_pivots() const {
    Flags sound = Eq(zeros(), zeros());
    for (std::size_t i = 0; i < kSize; ++i)
      sound = And(sound, Gt(pivots[i], splat(static_cast<float>(min_kurtosis_pivot(i)))));
    return sound;
  }

  /// The diagonal holds the pivots' inverses.
  Floats lower[kTriangle];
  Floats pivots[kSize];
};

class KurtosisFitter {
 public:
  KurtosisFitter(const KurtosisDesign& design, const Products& products)
      : design_(design),
        count_(design.rows.size()),
        of_entry_(products.of_entry),
        products_(products.distinct),
        columns_(products.factors()),
        rows_(rows_of(design)),
        logs_(count_ * kLanes),
        weights_(count_ * kLanes),
        errors_((count_ + kStrip) * kLanes) {}

  std::size_t fit(const VoxelBlock& block) {
    std::size_t fitted = 0;
    for (std::size_t at = 0; at < block.voxels; at += kLanes) fitted += fit_group(block, at);
    return fitted;
  }

 private:
  static std::vector<std::vector<double>> rows_of(const KurtosisDesign& design) {
    std::vector<std::vector<double>> rows;
    rows.reserve(design.rows.size());
    for (const KurtosisRow& row : design.rows) rows.emplace_back(row.begin(), row.end());
    return rows;
  }

  /// Of each sample over the lane's largest. Returns how many are usable.
  Floats read_logs(const VoxelBlock& block, std::size_t at) {
    float* const logs = logs_.data();
    Floats largest = splat(-200);
    Floats usable = zeros();
    for (std::size_t k = 0; k < count_; ++k) {
      const Floats y = log_or_minus_infinity(load(block.input(k) + at));
      store(y, logs + k * kLanes);
      largest = Max(largest, y);
      usable = usable + IfThenElseZero(is_usable(y), splat(1));
    }
    for (std::size_t k = 0; k < count_; ++k) store(load(logs + k * kLanes) - largest, logs + k * kLanes);
    return usable;
  }

  /// Takes the predictions from `errors_`, and leaves the weighted errors there. Returns the lanes in which
  /// floats sufficed.
  template <class Weight>
  HWY_NOINLINE Flags factorise_with(Weight squared_weight, Factors& factors) {
    const float* HWY_RESTRICT const logs = logs_.data();
    float* HWY_RESTRICT const weights = weights_.data();
    float* HWY_RESTRICT const errors = errors_.data();
    for (std::size_t at = 0, end = count_ * kLanes; at < end; at += kLanes) {
      const Floats y = load(logs + at);
      const Floats prediction = load(errors + at);
      const Floats weight = squared_weight(y, prediction);
      store(IfThenElseZero(is_usable(y), weight), weights + at);
      store(IfThenElseZero(is_usable(y), weight * (y - prediction)), errors + at);
    }
    HWY_ALIGN float sums[(kTriangle + kStrip) * kLanes];
    products_.sum(weights, sums);
    return factors.factorise(sums, of_entry_.data());
  }

  void correct(const Factors& factors, float* x) const {
    HWY_ALIGN float right[(kSize + kStrip) * kLanes];
    columns_.sum(errors_.data(), right);
    factors.add_solution(right, x);
  }

  /// Corrects once more with the last weights. What that changes is rounding error, which several fair pivots
  /// together can make large. Returns the lanes in which it was small.
  Flags polish(const Factors& factors, float* x) {
    float* const errors = errors_.data();
    rows_.sum(x, errors);
    for (std::size_t at = 0; at < count_ * kLanes; at += kLanes) {
      const Floats y = load(logs_.data() + at);
      store(IfThenElseZero(is_usable(y), load(weights_.data() + at) * (y - load(errors + at))), errors + at);
    }
    HWY_ALIGN float change[kSize * kLanes] = {};
    correct(factors, change);
    Flags small = Eq(zeros(), zeros());
    for (std::size_t at = 0; at < kSize * kLanes; at += kLanes) {
      store(load(x + at) + load(change + at), x + at);
      small = And(small, Lt(Abs(load(change + at)), splat(2e-3F)));
    }
    return small;
  }

  std::size_t fit_group(const VoxelBlock& block, std::size_t at) {
    const Floats usable = read_logs(block, at);
    const Flags wanted = Ge(usable, splat(kSize));
    if (!any(wanted)) return 0;

    HWY_ALIGN float x[kSize * kLanes] = {};
    Factors factors;
    std::fill_n(errors_.data(), count_ * kLanes, 0.0F);
    Flags precise = And(wanted, factorise_with(SignalWeight<true>(), factors));
    // These weights are at most 1, so the pivots of equal weights are at least as large.
    const Flags doubtful =
        AndNot(factors.has_sound_pivots(), And(precise, Lt(usable, splat(static_cast<float>(count_)))));
    correct(factors, x);
    precise = And(precise, polish(factors, x));
    for (int round = 0; round < reweightings(FitMethod::iwls); ++round) {
      rows_.sum(x, errors_.data());
      precise = And(precise, factorise_with(SignalWeight<false>(), factors));
      correct(factors, x);
    }
    // W is divided by MD², so where next to nothing diffuses it magnifies any error.
    const Floats trace = load(x) + load(x + kLanes) + load(x + 2 * kLanes);
    precise = And(precise, Gt(Abs(trace), splat(0.02F)));
    if (any(doubtful)) {
      const Flags sound = factorise_with(EqualWeight(), factors);
      precise = AndNot(AndNot(And(sound, factors.has_sound_pivots()), doubtful), precise);
    }

    write_tensors(x, precise, block, at);
    std::size_t count = CountTrue(kFloats, precise);
    for_each_flag(AndNot(precise, wanted),
                  [&](std::size_t lane) { count += fit_kurtosis_voxel(design_, block, at + lane) ? 1 : 0; });
    return count;
  }

  void write_tensors(const float* x, Flags precise, const VoxelBlock& block, std::size_t at) const {
    const auto term = [&](std::size_t i) HWY_ATTR {
      return IfThenElseZero(
          precise, load(x + i * kLanes) * splat(static_cast<float>(std::numbers::ln2 * design_.units[i])));
    };
    const Floats md = (term(0) + term(1) + term(2)) * splat(1.0F / 3);
    const Floats to_kurtosis = splat(1) / MulAdd(md, md, splat(kMinSquaredMd));
    for (std::size_t i = 0; i < kMkRow; ++i)
      store(i < kDiffusionTerms ? term(i) : term(i) * to_kurtosis, block.output(i) + at);
  }

  const KurtosisDesign& design_;
  std::size_t count_;
  std::array<std::size_t, kTriangle> of_entry_;
  Columns products_;
  Columns columns_;
  /// The design's transpose, whose sums are the predictions.
  Columns rows_;
  AlignedFloats logs_;
  AlignedFloats weights_;
  AlignedFloats errors_;
};

}  // namespace

BlockSolver kurtosis_lanes_solver(const KurtosisDesign& design) {
  return [fitter = std::make_shared<KurtosisFitter>(design, Products(design))](const VoxelBlock& block) {
    return fitter->fit(block);
  };
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(kurtosis_lanes_solver);

BlockSolver simd_kurtosis_solver(const KurtosisDesign& design) {
  return HWY_DYNAMIC_DISPATCH(kurtosis_lanes_solver)(design);
}

}  // namespace tracta::mri
#endif

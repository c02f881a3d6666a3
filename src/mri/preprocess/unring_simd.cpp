// Unringing with a slice in each lane. Eight convolutions give a line's polynomial in the shift, and so all
// its shifted copies. The filter is even in each frequency, so real Hartley transforms apply it.
#include <algorithm>
#include <array>
#include <vector>

#include "base/math/aligned_floats.hpp"
#include "mri/preprocess/line_tables.hpp"
#include "mri/preprocess/unring.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/preprocess/unring_simd.cpp"
#include <hwy/foreach_target.h>

#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
using namespace tracta::HWY_NAMESPACE;
namespace {

constexpr std::size_t kTerms = LineTables::kTerms;
constexpr std::size_t kShifts = 2 * kUnringShifts + 1;
constexpr float kShiftStep = 0.5F / kUnringShifts;
/// A variation's lowest bits name its shift, so that one comparison finds the first least one.
constexpr int kShiftBits = 63;
static_assert(kShifts <= kShiftBits && kUnringNearest == 1 && kUnringFarthest == 4);

/// A line of a plane of vectors.
struct LaneLine {
  HWY_INLINE float* operator[](std::size_t index) const { return first + index * step * kLanes; }

  float* first;
  std::size_t step = 1;
};

class LineWorker {
 public:
  explicit LineWorker(std::size_t length)
      : tables_(length),
        wrapped_((2 * length + 4) * kLanes),
        terms_((length + 3) * kTerms * kLanes),
        jumps_(3 * kShifts * kLanes),
        least_(length * kLanes) {}

  /// In place. Applied twice, it multiplies by the length.
  void hartley(LaneLine line) const {
    const std::size_t length = tables_.length, half = tables_.half;
    const LaneLine folded{wrapped_.data()};
    for (std::size_t d = 0; d < half; ++d) {
      const Floats ahead = load(line[d]), behind = load(line[d == 0 ? 0 : length - d]);
      store(ahead + behind, folded[2 * d]);
      store(ahead - behind, folded[2 * d + 1]);
    }
    for (std::size_t first = 0; first < half; first += 4) {
      const std::array<float, 2>* const weights = &tables_.hartley_weights[first * half];
      Floats even[4], odd[4];
      HWY_UNROLL(4) for (std::size_t k = 0; k < 4; ++k) even[k] = odd[k] = zeros();
      for (std::size_t d = 0; d < half; ++d) {
        const Floats sum = load(folded[2 * d]), difference = load(folded[2 * d + 1]);
        HWY_UNROLL(4) for (std::size_t k = 0; k < 4; ++k) {
          even[k] = MulAdd(splat(weights[k * half + d][0]), sum, even[k]);
          odd[k] = MulAdd(splat(weights[k * half + d][1]), difference, odd[k]);
        }
      }
      HWY_UNROLL(4) for (std::size_t k = 0; k < 4; ++k) {
        if (first + k >= half) break;
        if (first + k > 0) store(even[k] - odd[k], line[length - first - k]);
        store(even[k] + odd[k], line[first + k]);
      }
    }
  }

  /// In place.
  void unring(LaneLine line) const {
    const std::size_t length = tables_.length;
    const LaneLine wrapped{wrapped_.data()};
    for (std::size_t i = 0, from = length - tables_.half; i < 2 * length + 4;
         ++i, from = from + 1 < length ? from + 1 : 0)
      store(load(line[from]), wrapped[i]);
    find_terms();
    find_least_variations();
    for (std::size_t i = 0; i < length; ++i) store(best_value(i), line[i]);
  }

 private:
  HWY_INLINE const float* voxel(std::size_t index) const {
    return wrapped_.data() + (tables_.half + index) * kLanes;
  }
  /// From −1 to the length.
  HWY_INLINE float* terms_of(std::ptrdiff_t index) const {
    return terms_.data() + (index + 1) * kTerms * kLanes;
  }

  /// Those of one parity, for two voxels, so that eight sums share their weights.
  template <std::size_t kParity>
  HWY_INLINE void convolve(std::size_t first) const {
    Floats sums[2][4];
    HWY_UNROLL(2) for (auto& of_voxel : sums) { HWY_UNROLL(4) for (Floats& sum : of_voxel) sum = zeros(); }
    const float *ahead = voxel(first), *behind = ahead;
    for (const std::array<float, kTerms>& weights : tables_.shift_weights) {
      Floats folded[2];
      HWY_UNROLL(2) for (std::size_t i = 0; i < 2; ++i) {
        folded[i] = kParity == 0 ? load(ahead + i * kLanes) + load(behind + i * kLanes)
                                 : load(ahead + i * kLanes) - load(behind + i * kLanes);
      }
      HWY_UNROLL(4) for (std::size_t k = 0; k < 4; ++k) {
        const Floats weight = splat(weights[2 * k + kParity]);
        HWY_UNROLL(2) for (std::size_t i = 0; i < 2; ++i) sums[i][k] = MulAdd(weight, folded[i], sums[i][k]);
      }
      ahead += kLanes;
      behind -= kLanes;
    }
    HWY_UNROLL(2) for (std::size_t i = 0; i < 2; ++i) {
      HWY_UNROLL(4)
      for (std::size_t k = 0; k < 4; ++k)
        store(sums[i][k], terms_of(static_cast<std::ptrdiff_t>(first + i)) + (2 * k + kParity) * kLanes);
    }
  }

  void find_terms() const {
    const auto length = static_cast<std::ptrdiff_t>(tables_.length);
    for (std::size_t first = 0; first < tables_.length; first += 2) {
      convolve<0>(first);
      convolve<1>(first);
    }
    std::copy_n(terms_of(length - 1), kTerms * kLanes, terms_of(-1));
    std::copy_n(terms_of(0), kTerms * kLanes, terms_of(length));
  }

  /// Entry i is of the three jumps from voxel i − 2 to voxel i + 1.
  void find_least_variations() const {
    const std::size_t length = tables_.length;
    std::array<float*, 3> jumps{jumps_.data(), jumps_.data() + kShifts * kLanes,
                                jumps_.data() + 2 * kShifts * kLanes};
    // The first two turns only fill the jumps before voxel 0, and their entries are made again at the end.
    for (std::size_t turn = 0; turn < length + 2; ++turn) {
      const std::size_t i = turn < 2 ? length - 2 + turn : turn - 2;
      const float* const terms = terms_of(static_cast<std::ptrdiff_t>(i));
      Floats of[kTerms];
      HWY_UNROLL(8)
      for (std::size_t k = 0; k < kTerms; ++k)
        of[k] = load(terms + (kTerms + k) * kLanes) - load(terms + k * kLanes);
      const auto [newest, middle, oldest] = jumps;
      const Ints kept_bits = Set(kInts, ~kShiftBits);
      const auto key = [=, newest = newest, middle = middle, oldest = oldest](std::size_t shift,
                                                                              Floats jump) HWY_ATTR {
        const Floats size = Abs(jump);
        store(size, newest + shift * kLanes);
        const Floats variation = size + (load(middle + shift * kLanes) + load(oldest + shift * kLanes));
        return OrAnd(Set(kInts, static_cast<int>(shift)), BitCast(kInts, variation), kept_bits);
      };
      Ints least = key(0, load(voxel(i + 1)) - load(voxel(i)));
      HWY_UNROLL(20) for (std::size_t step = 1; step <= kUnringShifts; ++step) {
        const float shift = kShiftStep * static_cast<float>(step);
        const Floats square = splat(shift * shift);
        const Floats even = MulAdd(MulAdd(MulAdd(of[6], square, of[4]), square, of[2]), square, of[0]);
        const Floats odd = MulAdd(MulAdd(MulAdd(of[7], square, of[5]), square, of[3]), square, of[1]);
        least = Min(least, Min(key(step, MulAdd(splat(shift), odd, even)),
                               key(kUnringShifts + step, NegMulAdd(splat(shift), odd, even))));
      }
      store(BitCast(kFloats, least), least_.data() + i * kLanes);
      jumps = {oldest, newest, middle};
    }
  }

  HWY_INLINE Floats best_value(std::size_t i) const {
    const std::size_t length = tables_.length;
    const Ints left = BitCast(kInts, load(least_.data() + (i >= 2 ? i - 2 : i + length - 2) * kLanes));
    const Ints right =
        BitCast(kInts, load(least_.data() + (i + 3 < length ? i + 3 : i + 3 - length) * kLanes));
    const Floats turn = ConvertTo(kFloats, And(Min(left, right), Set(kInts, kShiftBits)));
    const Flags is_back = Gt(turn, splat(kUnringShifts));
    const Floats shift = splat(kShiftStep) * IfThenElse(is_back, splat(kUnringShifts) - turn, turn);
    const float* const terms = terms_of(static_cast<std::ptrdiff_t>(i));
    Floats own = zeros(), neighbour = zeros();
    HWY_UNROLL(8) for (std::size_t k = 1; k <= kTerms; ++k) {
      const float* const term = terms + (kTerms - k) * kLanes;
      own = MulAdd(own, shift, load(term));
      neighbour = MulAdd(neighbour, shift,
                         IfThenElse(is_back, load(term + kTerms * kLanes), load(term - kTerms * kLanes)));
    }
    // The unshifted line keeps its Nyquist term, which the polynomial lacks.
    return IfThenElse(Eq(turn, zeros()), load(voxel(i)), MulAdd(Abs(shift), neighbour - own, own));
  }

  LineTables tables_;
  AlignedFloats wrapped_;
  AlignedFloats terms_;
  AlignedFloats jumps_;
  AlignedFloats least_;
};

class SimdUnringer final : public SliceUnringer {
 public:
  explicit SimdUnringer(const SliceLayout& layout)
      : layout_(layout),
        width_(layout.size[0]),
        height_(layout.size[1]),
        step_(width_ | 1),
        rows_(width_),
        columns_(height_),
        along_x_(step_ * height_ * kLanes),
        along_y_(step_ * height_ * kLanes) {
    for (std::size_t x = 0; x < width_; ++x) {
      for (std::size_t y = 0; y < height_; ++y) {
        const double share = unring_share(static_cast<double>(x) / static_cast<double>(width_),
                                          static_cast<double>(y) / static_cast<double>(height_));
        shares_.push_back(static_cast<float>(share / static_cast<double>(width_ * height_)));
      }
    }
  }

  std::size_t slices_at_once() const override { return kLanes; }

  void unring_slices(std::span<float* const> slices) override {
    for (std::size_t y = 0; y < height_; ++y) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const float* const from = slices[std::min(lane, slices.size() - 1)] + y * layout_.stride[1];
        float* const to = row(along_y_, y)[0] + lane;
        for (std::size_t x = 0, step = layout_.stride[0]; x < width_; ++x) to[x * kLanes] = from[x * step];
      }
      std::copy_n(row(along_y_, y)[0], width_ * kLanes, row(along_x_, y)[0]);
      rows_.hartley(row(along_x_, y));
    }
    Floats chequer = filter_columns();
    for (std::size_t y = 0; y < height_; ++y, chequer = Neg(chequer)) {
      const LaneLine part = row(along_x_, y), rest = row(along_y_, y);
      rows_.hartley(part);
      for (std::size_t x = 0; x < width_; ++x)
        store(load(rest[x]) - load(part[x]) - (x % 2 == 0 ? chequer : Neg(chequer)), rest[x]);
      rows_.unring(part);
    }
    for (std::size_t x = 0; x < width_; ++x) columns_.unring(column(along_y_, x));
    for (std::size_t y = 0; y < height_; ++y) {
      const LaneLine sum = row(along_x_, y);
      for (std::size_t x = 0; x < width_; ++x) store(load(sum[x]) + load(row(along_y_, y)[x]), sum[x]);
      for (std::size_t lane = 0; lane < slices.size(); ++lane) {
        float* const to = slices[lane] + y * layout_.stride[1];
        const float* const from = sum[0] + lane;
        for (std::size_t x = 0, step = layout_.stride[0]; x < width_; ++x) to[x * step] = from[x * kLanes];
      }
    }
  }

 private:
  HWY_INLINE LaneLine row(const AlignedFloats& plane, std::size_t y) const {
    return {plane.data() + y * step_ * kLanes};
  }
  HWY_INLINE LaneLine column(const AlignedFloats& plane, std::size_t x) const {
    return {plane.data() + x * kLanes, step_};
  }

  /// Returns the amplitude at the Nyquist frequency of both axes, which belongs to neither part.
  HWY_INLINE Floats filter_columns() const {
    Floats chequer = zeros();
    for (std::size_t x = 0; x < width_; ++x) {
      const LaneLine line = column(along_x_, x);
      columns_.hartley(line);
      if (2 * x == width_ && height_ % 2 == 0)
        chequer = load(line[height_ / 2]) / splat(static_cast<float>(width_ * height_));
      for (std::size_t y = 0; y < height_; ++y)
        store(splat(shares_[x * height_ + y]) * load(line[y]), line[y]);
      columns_.hartley(line);
    }
    return chequer;
  }

  SliceLayout layout_;
  std::size_t width_;
  std::size_t height_;
  /// Between rows. It is odd, so that a column spreads over the sets of the cache.
  std::size_t step_;
  LineWorker rows_;
  LineWorker columns_;
  /// The parts of the slices that are unrung along each axis.
  AlignedFloats along_x_;
  AlignedFloats along_y_;
  std::vector<float> shares_;
};

}  // namespace

std::unique_ptr<SliceUnringer> lane_unringer(const SliceLayout& layout) {
  return std::make_unique<SimdUnringer>(layout);
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(lane_unringer);

std::unique_ptr<SliceUnringer> simd_unringer(const SliceLayout& layout) {
  return HWY_DYNAMIC_DISPATCH(lane_unringer)(layout);
}

}  // namespace tracta::mri
#endif

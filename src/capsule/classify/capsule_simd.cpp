// The vector backends of the descriptor and of the scores.
#include <algorithm>
#include <array>
#include <vector>

#include "capsule/classify/descriptor.hpp"
#include "capsule/classify/scoring.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "capsule/classify/capsule_simd.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tracta::capsule::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR

using ByteTag = hn::ScalableTag<std::uint8_t>;
using WordTag = hn::Repartition<std::int16_t, ByteTag>;
using HalfTag = hn::Repartition<std::uint16_t, ByteTag>;
using Bytes = hn::Vec<ByteTag>;
using Words = hn::Vec<WordTag>;

/// Every other byte, from byte `kOdd`, widened where it lies.
template <bool kOdd>
HWY_INLINE Words widened(Bytes bytes) {
  const auto pairs = BitCast(HalfTag(), bytes);
  return BitCast(WordTag(), kOdd ? hn::ShiftRight<8>(pairs) : And(pairs, Set(HalfTag(), 0xFF)));
}

/// What decides a pixel's hue: 6 span H / 255 is `2 third span + plus - minus`.
struct HueTerms {
  Bytes span, third, plus, minus;
};

/// H >> 4 is floor(85 (2 third span + plus - minus) / (32 span)). That is 5 third and a quotient from -3 to
/// 3, whose dividend fits 16 bits and which three comparisons find. Returns the quotient.
template <bool kOdd>
HWY_INLINE Words hue_quotient(const HueTerms& terms) {
  const WordTag tag;
  const Words span = widened<kOdd>(terms.span);
  Words rest = (widened<kOdd>(terms.plus) - widened<kOdd>(terms.minus)) * Set(tag, 85) +
               widened<kOdd>(terms.third) * span * Set(tag, 10);
  const Words negative = hn::ShiftRight<15>(rest);
  rest += And(negative, hn::ShiftLeft<7>(span));
  const Words under_two = VecFromMask(tag, Lt(rest, hn::ShiftLeft<6>(span)));
  rest -= AndNot(under_two, hn::ShiftLeft<6>(span));
  const Words under_one = VecFromMask(tag, Lt(rest, hn::ShiftLeft<5>(span)));
  return hn::ShiftLeft<2>(negative) + hn::ShiftLeft<1>(under_two) + under_one + Set(tag, 3);
}

HWY_INLINE Bytes narrowed(Words even, Words odd) {
  return BitCast(ByteTag(), Or(And(even, Set(WordTag(), 0xFF)), hn::ShiftLeft<8>(odd)));
}

/// 0xFF where `low` is at most `high`, which is -1 in a sum.
HWY_INLINE Bytes at_most(Bytes low, Bytes high) { return VecFromMask(ByteTag(), Eq(Min(low, high), low)); }

/// colour_bin without its divisions.
HWY_INLINE Bytes colour_bins(Bytes red, Bytes green, Bytes blue) {
  const ByteTag tag;
  const Bytes value = Max(Max(red, green), blue);
  const Bytes least = Min(Min(red, green), blue);
  const Bytes span = value - least;
  const auto is_grey = Eq(value, least);

  const auto is_red = Eq(red, value);
  const auto is_green = Eq(green, value);
  const HueTerms terms{
      span,
      IfThenElse(is_red, And(at_most(green, blue), Set(tag, 3)), Set(tag, 2) + VecFromMask(tag, is_green)),
      IfThenElse(is_red, green, IfThenElse(is_green, blue, red)),
      IfThenElse(is_red, blue, IfThenElse(is_green, red, green))};
  const Bytes two_thirds = terms.third + terms.third;
  const Bytes hue =
      two_thirds + two_thirds + terms.third + narrowed(hue_quotient<false>(terms), hue_quotient<true>(terms));

  // S reaches 64 where span > value / 4, 128 where span > value / 2, and 192 where least ≤ 21 value / 85.
  const Words fraction = Set(WordTag(), 16192);
  const Bytes most_for_top =
      narrowed(MulHigh(widened<false>(value), fraction), MulHigh(widened<true>(value), fraction));
  const Bytes saturation = Set(tag, 2) + at_most(span, hn::ShiftRight<2>(value)) +
                           at_most(span, hn::ShiftRight<1>(value)) - at_most(least, most_for_top);
  // No byte carries into its neighbour.
  const Bytes sixteens = BitCast(tag, hn::ShiftLeft<4>(BitCast(HalfTag(), saturation)));
  return Or(And(value, Set(tag, 0xC0)), IfThenZeroElse(is_grey, Or(sixteens, hue)));
}

/// Does as many of the pixels as fill whole vectors, and returns how many.
template <std::size_t kPixelBytes>
std::size_t bin_whole_vectors(const std::uint8_t* HWY_RESTRICT pixels, std::size_t count,
                              std::uint8_t* HWY_RESTRICT bins, std::array<std::uint64_t, 3>& sums) {
  const ByteTag tag;
  const hn::Repartition<std::uint64_t, ByteTag> sum_tag;
  auto reds = Zero(sum_tag);
  auto greens = reds;
  auto blues = reds;
  std::size_t done = 0;
  for (; done + Lanes(tag) <= count; done += Lanes(tag)) {
    Bytes red, green, blue;
    if constexpr (kPixelBytes == 3) {
      LoadInterleaved3(tag, pixels + 3 * done, red, green, blue);
    } else {
      // The order of the pixels does not matter, so each channel is gathered by shifts and no shuffles.
      const auto load = [&](std::size_t part) HWY_ATTR {
        return BitCast(HalfTag(), LoadU(tag, pixels + 4 * done + part * Lanes(tag)));
      };
      const hn::Repartition<std::uint32_t, ByteTag> pixel_tag;
      const auto red_green = [&](auto a, auto b) HWY_ATTR {
        return BitCast(tag, OddEven(BitCast(HalfTag(), hn::ShiftLeft<16>(BitCast(pixel_tag, b))), a));
      };
      const auto blue_rest = [&](auto a, auto b) HWY_ATTR {
        return BitCast(tag, OddEven(b, BitCast(HalfTag(), hn::ShiftRight<16>(BitCast(pixel_tag, a)))));
      };
      const auto low_bytes = [&](Bytes a, Bytes b)
                                 HWY_ATTR { return narrowed(BitCast(WordTag(), a), BitCast(WordTag(), b)); };
      const Bytes first = red_green(load(0), load(1));
      const Bytes second = red_green(load(2), load(3));
      red = low_bytes(first, second);
      green = Or(BitCast(tag, widened<true>(first)), And(second, BitCast(tag, Set(HalfTag(), 0xFF00))));
      blue = low_bytes(blue_rest(load(0), load(1)), blue_rest(load(2), load(3)));
    }
    StoreU(colour_bins(red, green, blue), tag, bins + done);
    reds += SumsOf8(red);
    greens += SumsOf8(green);
    blues += SumsOf8(blue);
  }
  sums[0] += GetLane(SumOfLanes(sum_tag, reds));
  sums[1] += GetLane(SumOfLanes(sum_tag, greens));
  sums[2] += GetLane(SumOfLanes(sum_tag, blues));
  return done;
}

#else

template <std::size_t kPixelBytes>
std::size_t bin_whole_vectors(const std::uint8_t*, std::size_t, std::uint8_t*,
                              std::array<std::uint64_t, 3>&) {
  return 0;
}

#endif

using DoubleTag = hn::ScalableTag<double>;
using Doubles = hn::Vec<DoubleTag>;

/// Enough vectors of frames to hide the latency of a fused sum.
constexpr std::size_t kTileVectors = 4;
constexpr std::size_t kTileFrames = kTileVectors * HWY_LANES(double);
using TileRow = std::array<Doubles, kTileVectors>;

HWY_INLINE void apply_kernel(const VectorSum& sum, TileRow& arguments) {
  const DoubleTag tag;
  if (sum.function == VectorSum::Function::power) {
    const TileRow bases = arguments;
    HWY_UNROLL(4)
    for (Doubles& power : arguments) power = Set(tag, 1);
    for (std::uint32_t round = 0; round < sum.degree; ++round) {
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < kTileVectors; ++i) arguments[i] *= bases[i];
    }
    return;
  }
  // Both functions come from one exponential of a number that is not positive.
  const bool is_tanh = sum.function == VectorSum::Function::tanh;
  HWY_UNROLL(4)
  for (Doubles& argument : arguments) {
    const Doubles exponent = is_tanh ? Set(tag, -2) * Abs(argument) : Min(argument, Zero(tag));
    const Doubles decay = hn::Exp(tag, Max(exponent, Set(tag, -600)));
    argument = is_tanh ? CopySign((Set(tag, 1) - decay) / (Set(tag, 1) + decay), argument) : decay;
  }
}

/// `levels` has a row of kTileFrames for each bin, and one more for their squared lengths.
void sum_tile(const VectorSum& sum, const double* HWY_RESTRICT levels, double* HWY_RESTRICT totals) {
  const DoubleTag tag;
  const Svm& svm = sum.svm;
  const auto at = [&](std::size_t row, std::size_t i) { return levels + row * kTileFrames + i * Lanes(tag); };
  TileRow sums;
  HWY_UNROLL(4)
  for (Doubles& each : sums) each = Zero(tag);
  for (std::size_t vector = 0; vector < svm.coefficients.size(); ++vector) {
    TileRow terms;
    HWY_UNROLL(4)
    for (Doubles& each : terms) each = Zero(tag);
    for (std::size_t entry = svm.starts[vector]; entry < svm.starts[vector + 1]; ++entry) {
      const Doubles value = Set(tag, svm.values[entry]);
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < kTileVectors; ++i)
        terms[i] = MulAdd(value, Load(tag, at(svm.bins[entry], i)), terms[i]);
    }
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < kTileVectors; ++i) {
      const Doubles offset =
          MulAdd(Set(tag, sum.norm_factor), Load(tag, at(kDescriptorBins, i)), Set(tag, sum.offsets[vector]));
      terms[i] = MulAdd(Set(tag, sum.dot_factor), terms[i], offset);
    }
    apply_kernel(sum, terms);
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < kTileVectors; ++i)
      sums[i] = MulAdd(Set(tag, svm.coefficients[vector]), terms[i], sums[i]);
  }
  for (std::size_t i = 0; i < kTileVectors; ++i) StoreU(sums[i], tag, totals + i * Lanes(tag));
}

}  // namespace

ColourCounts count_colours(const CapsuleFrame& frame, BinCounter& counter) {
  // The bins are counted while they are still in the first cache.
  constexpr std::size_t kBlockPixels = 2048;
  HWY_ALIGN std::array<std::uint8_t, kBlockPixels> bins;
  ColourCounts counts;
  const std::size_t pixels = pixel_count(frame);
  for (std::size_t first = 0; first < pixels; first += kBlockPixels) {
    const std::size_t count = std::min(kBlockPixels, pixels - first);
    const std::uint8_t* const block = &frame.pixels[first * frame.bytes_per_pixel];
    std::size_t done = frame.bytes_per_pixel == 3
                           ? bin_whole_vectors<3>(block, count, bins.data(), counts.sums)
                           : bin_whole_vectors<4>(block, count, bins.data(), counts.sums);
    for (; done < count; ++done) {
      const std::uint8_t* const pixel = block + done * frame.bytes_per_pixel;
      bins[done] = colour_bin(pixel[0], pixel[1], pixel[2]);
      for (std::size_t channel = 0; channel < 3; ++channel) counts.sums[channel] += pixel[channel];
    }
    counter.add({bins.data(), count});
  }
  counts.bins = counter.take();
  return counts;
}

/// With the zones across the lanes.
ZoneSums sum_cubic(const CubicTable& table, const FilledSlots& filled) {
  const hn::CappedTag<double, kModelZones> tag;
  ZoneSums sums;
  for (std::size_t zone = 0; zone < kModelZones; zone += Lanes(tag)) {
    auto total = Zero(tag);
    for (std::size_t i = 0; i < filled.count; ++i) {
      const double* const plane = &table.coefficients()[plane_start(filled.slots[i]) * kModelZones + zone];
      auto plane_sum = Zero(tag);
      for (std::size_t j = 0; j <= i; ++j) {
        const double* const row = plane + row_start(filled.slots[j]) * kModelZones;
        auto row_sum = Zero(tag);
        for (std::size_t k = 0; k <= j; ++k)
          row_sum =
              MulAdd(Load(tag, row + filled.slots[k] * kModelZones), Set(tag, filled.levels[k]), row_sum);
        plane_sum = MulAdd(row_sum, Set(tag, filled.levels[j]), plane_sum);
      }
      total = MulAdd(plane_sum, Set(tag, filled.levels[i]), total);
    }
    StoreU(total, tag, &sums[zone]);
  }
  return sums;
}

std::vector<double> sum_vectors(const VectorSum& sum, std::span<const Descriptor* const> descriptors) {
  std::vector<double> totals(descriptors.size() + kTileFrames);
  HWY_ALIGN std::array<double, (kDescriptorBins + 1) * kTileFrames> levels;
  for (std::size_t first = 0; first < descriptors.size(); first += kTileFrames) {
    levels.fill(0);
    for (std::size_t frame = 0; frame < std::min(kTileFrames, descriptors.size() - first); ++frame) {
      int squared_length = 0;
      for (std::size_t bin = 0; bin < kDescriptorBins; ++bin) {
        const int level = (*descriptors[first + frame])[bin];
        levels[bin * kTileFrames + frame] = level;
        squared_length += level * level;
      }
      levels[kDescriptorBins * kTileFrames + frame] = squared_length;
    }
    sum_tile(sum, levels.data(), &totals[first]);
  }
  totals.resize(descriptors.size());
  return totals;
}

}  // namespace tracta::capsule::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::capsule {

HWY_EXPORT(count_colours);
HWY_EXPORT(sum_cubic);
HWY_EXPORT(sum_vectors);

ColourCounts count_colours_simd(const CapsuleFrame& frame, BinCounter& counter) {
  return HWY_DYNAMIC_DISPATCH(count_colours)(frame, counter);
}

ZoneSums sum_cubic_simd(const CubicTable& table, const FilledSlots& filled) {
  return HWY_DYNAMIC_DISPATCH(sum_cubic)(table, filled);
}

std::vector<double> sum_vectors_simd(const VectorSum& sum, std::span<const Descriptor* const> descriptors) {
  return HWY_DYNAMIC_DISPATCH(sum_vectors)(sum, descriptors);
}

}  // namespace tracta::capsule
#endif

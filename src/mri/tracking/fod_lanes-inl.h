// FODs for a pool of lanes, each of which has a half fibre of its own.
#if defined(TRACTA_TRACKING_FOD_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_TRACKING_FOD_LANES_INL_H
#undef TRACTA_TRACKING_FOD_LANES_INL_H
#else
#define TRACTA_TRACKING_FOD_LANES_INL_H
#endif

#include <algorithm>
#include <array>
#include <memory>
#include <numbers>

#include "mri/fod/polynomial.hpp"
#include "mri/tracking/fod_backends.hpp"
#include "mri/tracking/sampling-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

/// The cells round so many fibres fit the first cache.
inline constexpr std::size_t kFodLanes = std::max<std::size_t>(kLanes, 8);

using WordTag = hn::RebindToUnsigned<FloatTag>;
using Words = hn::Vec<WordTag>;
inline constexpr WordTag kWords;

template <class Visit>
HWY_INLINE void for_each_lane(unsigned lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<std::size_t>(__builtin_ctz(lanes)));
}

HWY_INLINE Point point_of(const PoolVectors& vectors, std::size_t lane) {
  return {vectors.x.lanes[lane], vectors.y.lanes[lane], vectors.z.lanes[lane]};
}

/// The `Draws` of one trial in each lane.
struct TrialDraws {
  TrialDraws(Words start, Words twist_key, Floats trial)
      : first(start + BitCast(kWords, ConvertTo(kInts, trial)) * Set(kWords, 3 * Draws::kStride)),
        twist(twist_key) {}

  HWY_INLINE Floats uniform(std::uint32_t which) const {
    Words word = first + Set(kWords, which * Draws::kStride);
    word = Xor(word, hn::ShiftRight<16>(word)) * Set(kWords, Draws::kFirstFactor);
    word = Xor(Xor(word, hn::ShiftRight<15>(word)), twist) * Set(kWords, Draws::kSecondFactor);
    word = hn::ShiftRight<9>(Xor(word, hn::ShiftRight<15>(word)));
    return MulAdd(ConvertTo(kFloats, BitCast(kInts, word)), splat(0x1p-23F), splat(0x1p-24F));
  }

  Words first;
  Words twist;
};

/// Of the square of x, by Taylor's series: sin x / x from `kFirst` = 1, and (1 − cos x) / x² from 2. Up to a
/// right angle they are as exact as floats.
template <int kFirst>
HWY_INLINE Floats sine_series(Floats square) {
  constexpr auto kTerms = [] {
    std::array<float, 6> terms{1.0F / kFirst};
    for (int i = 1; i < 6; ++i)
      terms[i] = -terms[i - 1] / static_cast<float>((kFirst + 2 * i - 1) * (kFirst + 2 * i));
    return terms;
  }();
  const Floats fourth = square * square;
  const auto pair = [&](std::size_t i) { return MulAdd(square, splat(kTerms[i + 1]), splat(kTerms[i])); };
  return MulAdd(fourth, MulAdd(fourth, pair(4), pair(2)), pair(0));
}

/// At this radius, and at the azimuth π·(2·share − 1).
HWY_INLINE void on_circle(Floats radius, Floats share, Floats& x, Floats& y) {
  const Floats half = (share - splat(0.5F)) * splat(std::numbers::pi_v<float>);
  const Floats sine = half * sine_series<1>(half * half);
  const Floats cosine = NegMulAdd(half * half, sine_series<2>(half * half), splat(1));
  x = radius * MulSub(cosine, cosine, sine * sine);
  y = (radius + radius) * sine * cosine;
}

/// Uniform on the sphere, for the trials from `first` on.
HWY_INLINE Vectors any_directions(const Draws& keys, float first) {
  const TrialDraws draws(Set(kWords, keys.start), Set(kWords, keys.twist), hn::Iota(kFloats, first));
  Vectors direction{zeros(), zeros(), MulSub(splat(2), draws.uniform(0), splat(1))};
  on_circle(Sqrt(NegMulAdd(direction.z, direction.z, splat(1))), draws.uniform(1), direction.x, direction.y);
  return direction;
}

/// Calls `visit(b, c, weight)` for each monomial of the degree, with xᵃ/a! · yᵇ/b! · zᶜ/c!.
template <std::size_t kDegree, class Visit>
HWY_INLINE void for_each_monomial(const Vectors& direction, Visit visit) {
  Vectors powers[kDegree + 1] = {{splat(1), splat(1), splat(1)}, direction};
#pragma GCC unroll 16
  for (std::size_t n = 2; n <= kDegree; ++n) {
    const Vectors factor = scaled(splat(1 / static_cast<float>(n)), direction);
    powers[n] = {powers[n - 1].x * factor.x, powers[n - 1].y * factor.y, powers[n - 1].z * factor.z};
  }
#pragma GCC unroll 17
  for (std::size_t n = 0; n <= kDegree; ++n) {
#pragma GCC unroll 17
    for (std::size_t c = 0; c <= n; ++c)
      visit(n - c, c, powers[kDegree - n].x * powers[n - c].y * powers[c].z);
  }
}

/// Interpolates with a cell's terms across a vector, and then turns the sums into lanes.
template <std::size_t kDegree>
class FodSampler {
 public:
  static constexpr std::size_t kTerms = harmonic_count(kDegree);
  static constexpr std::size_t kWidth = fod_cell_floats(kDegree);

  explicit FodSampler(const FodField& field) : field_(field), grid_(field.grid, field.world_to_voxel) {}

  HWY_INLINE Flags in_grid(const Vectors& world) const { return grid_.holds(grid_.to_voxel(world)); }

  HWY_INLINE void locate(std::size_t at, const Vectors& world) {
    const Vectors anywhere = grid_.to_voxel(world);
    const Flags inside = grid_.holds(anywhere);
    const Vectors voxel = pick(inside, anywhere, {zeros(), zeros(), zeros()});
    const Vectors corner{Floor(voxel.x), Floor(voxel.y), Floor(voxel.z)};
    const Vectors above = minus(voxel, corner);
    const Vectors below = minus({splat(1), splat(1), splat(1)}, above);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i)
      weights_[i].set(at, ((i & 4) != 0 ? above : below).z * ((i & 2) != 0 ? above : below).y *
                              ((i & 1) != 0 ? above : below).x);
    const Ints row = Set(kInts, static_cast<std::int32_t>(field_.row));
    const Ints slice = Set(kInts, static_cast<std::int32_t>(field_.slice));
    const Ints place = NearestInt(corner.x) + NearestInt(corner.y) * row + NearestInt(corner.z) * slice +
                       Set(kInts, static_cast<std::int32_t>(field_.place(0, 0, 0)));
    const auto if_nearer = [](Floats share, Ints stride) {
      return IfThenElseZero(RebindMask(kInts, Ge(share, splat(0.5F))), stride);
    };
    Store(place, kInts, places_ + at);
    Store(place + if_nearer(above.x, Set(kInts, 1)) + if_nearer(above.y, row) + if_nearer(above.z, slice),
          kInts, nearest_ + at);
    inside_.set(at, inside);
  }

  /// Takes a bit for each lane to sample where it was located.
  HWY_INLINE void interpolate(unsigned lanes) {
    const std::uint32_t* const cell_of = field_.cell_of.data();
    const float* const all_cells = field_.cells.get();
    const std::size_t row = field_.row;
    const std::size_t slice = field_.slice;
    for (; lanes != 0; lanes &= lanes - 1) {
      const auto lane = static_cast<std::size_t>(__builtin_ctz(lanes));
      const std::uint32_t* const corners = cell_of + places_[lane];
      nearest_cells_[lane] = cell_of[nearest_[lane]];
      Floats sums[kWidth / kLanes];
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i) {
        const float* const cell =
            all_cells + corners[(i & 1) + (i >> 1 & 1) * row + (i >> 2) * slice] * kWidth;
        const Floats weight = splat(weights_[i].lanes[lane]);
#pragma GCC unroll 12
        for (std::size_t part = 0; part < kWidth / kLanes; ++part) {
          const Floats terms = Load(kFloats, cell + part * kLanes);
          sums[part] = i == 0 ? weight * terms : MulAdd(weight, terms, sums[part]);
        }
      }
#pragma GCC unroll 12
      for (std::size_t part = 0; part < kWidth / kLanes; ++part)
        Store(sums[part], kFloats, rows_[lane] + part * kLanes);
    }
  }

  /// Asks for the cells round a place that a lane will soon reach, since no hardware can foresee them.
  HWY_INLINE void prefetch(const Vec3& voxel) const {
    if (!nearest_voxel(field_.grid, voxel)) return;
    const auto below = [&](std::size_t axis) { return static_cast<std::ptrdiff_t>(voxel[axis]); };
    const std::size_t first = field_.place(below(0), below(1), below(2));
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i)
      __builtin_prefetch(&field_.bounds[first + (i & 1) * field_.row + (i >> 1) * field_.slice]);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      const std::size_t cell =
          field_.cell_of[first + (i & 1) + (i >> 1 & 1) * field_.row + (i >> 2) * field_.slice];
      for (std::size_t line = 0; line < kWidth; line += 16)
        __builtin_prefetch(field_.cells.get() + cell * kWidth + line);
    }
  }

  HWY_INLINE Flags has_fod(std::size_t at) const {
    return And(inside_.get(at), RebindMask(kFloats, Ne(Load(kWords, nearest_cells_ + at), Zero(kWords))));
  }
  const float* terms_of(std::size_t lane) const { return rows_[lane]; }

  /// Fills `kWidth` vectors, or a few less.
  HWY_INLINE void terms(std::size_t at, Floats* HWY_RESTRICT terms) const {
#pragma GCC unroll 12
    for (std::size_t term = 0; term < kTerms; term += 4) four_terms(at, term, terms + term);
  }

  /// From `first`, which is a multiple of 4.
  HWY_INLINE void four_terms(std::size_t at, std::size_t first, Floats* HWY_RESTRICT terms) const {
#if HWY_TARGET == HWY_SCALAR
    for (std::size_t i = 0; i < 4; ++i) terms[i] = splat(rows_[at][first + i]);
#else
    const hn::Repartition<std::uint64_t, FloatTag> pairs;
    const auto quads = [&](std::size_t lane) { return quads_from(kFloats, rows_[at + lane] + first); };
    const Floats a = quads(0), b = quads(1), c = quads(2), d = quads(3);
    const auto low_ab = BitCast(pairs, InterleaveLower(kFloats, a, b));
    const auto low_cd = BitCast(pairs, InterleaveLower(kFloats, c, d));
    const auto high_ab = BitCast(pairs, InterleaveUpper(kFloats, a, b));
    const auto high_cd = BitCast(pairs, InterleaveUpper(kFloats, c, d));
    terms[0] = BitCast(kFloats, InterleaveLower(pairs, low_ab, low_cd));
    terms[1] = BitCast(kFloats, InterleaveUpper(pairs, low_ab, low_cd));
    terms[2] = BitCast(kFloats, InterleaveLower(pairs, high_ab, high_cd));
    terms[3] = BitCast(kFloats, InterleaveUpper(pairs, high_ab, high_cd));
#endif
  }

 private:
#if HWY_TARGET != HWY_SCALAR
  /// Four terms of every fourth lane.
  template <class Tag>
  static HWY_INLINE hn::Vec<Tag> quads_from(Tag tag, const float* first) {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
      return Load(tag, first);
    } else {
      const hn::Half<Tag> half;
      return Combine(tag, quads_from(half, first + hn::MaxLanes(half) * kWidth), quads_from(half, first));
    }
  }
#endif

  const FodField& field_;
  LaneGrid grid_;
  PoolFloats weights_[8] = {};
  PoolFlags inside_{};
  alignas(64) std::int32_t places_[kFodLanes] = {};
  alignas(64) std::int32_t nearest_[kFodLanes] = {};
  alignas(64) std::uint32_t nearest_cells_[kFodLanes] = {};
  alignas(64) float rows_[kFodLanes][kWidth] = {};
};

/// Deals half fibres to the lanes, and collects their points.
class LaneHalves {
 public:
  LaneHalves(const FodRules& rules, std::uint64_t first, std::span<const Point> seeds, Halves& halves)
      : rules_(rules), first_(first), seeds_(seeds), halves_(halves), points_(new Point[kFodLanes * room()]) {
    halves.halves.assign(2 * seeds.size(), {});
    halves.points.clear();
    halves.stride = 1;
  }

  /// A bit for each lane that has a half.
  unsigned busy() const { return busy_; }
  const Point& seed(std::size_t lane) const { return seeds_[half_[lane] / 2]; }
  bool is_forward(std::size_t lane) const { return half_[lane] % 2 == 0; }
  std::uint32_t steps(std::size_t lane) const { return steps_[lane]; }
  Draws draws(std::size_t lane, Draws::Use use) const {
    return Draws::of(rules_.rng_seed, first_ + half_[lane] / 2, use);
  }

  /// Gives the lane the next half whose seed lies in the mask, if there is one.
  bool deal(std::size_t lane) {
    while (next_ < halves_.halves.size() && !rules_.in_mask(to_vec3(seeds_[next_ / 2]))) ++next_;
    if (next_ == halves_.halves.size()) {
      busy_ &= ~(1U << lane);
      return false;
    }
    busy_ |= 1U << lane;
    half_[lane] = next_++;
    steps_[lane] = 0;
    points_[lane * room()] = seed(lane);
    return true;
  }

  /// Returns whether the half has room for more.
  HWY_INLINE bool add(std::size_t lane, const Point& point) {
    points_[lane * room() + ++steps_[lane]] = point;
    return steps_[lane] < rules_.max_steps;
  }

  void keep(std::size_t lane) {
    halves_.halves[half_[lane]] = {halves_.points.size(), steps_[lane] + 1};
    const Point* const first = &points_[lane * room()];
    halves_.points.insert(halves_.points.end(), first, first + steps_[lane] + 1);
  }

 private:
  std::size_t room() const { return std::size_t{rules_.max_steps} + 2; }

  const FodRules& rules_;
  std::uint64_t first_;
  std::span<const Point> seeds_;
  Halves& halves_;
  std::unique_ptr<Point[]> points_;
  std::size_t next_ = 0;
  unsigned busy_ = 0;
  std::size_t half_[kFodLanes] = {};
  std::uint32_t steps_[kFodLanes] = {};
};

/// Runs the pool of the field's degree.
template <template <std::size_t> class Pool, class Rules>
void run_fod_pool(const Rules& rules, std::uint64_t first, std::span<const Point> seeds, Halves& halves) {
  LaneHalves lanes(rules, first, seeds, halves);
  if (rules.field.degree == 8) return Pool<8>(rules, lanes).run();
  if (rules.field.degree == 12) return Pool<12>(rules, lanes).run();
  Pool<16>(rules, lanes).run();
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

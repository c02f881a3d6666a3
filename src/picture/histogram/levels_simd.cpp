#include "picture/histogram/levels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "picture/histogram/levels_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace tracta::picture::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Byte k of each group of 2, 3 or 4 goes to `planes[k]`.
void split_bytes(const std::uint8_t* groups, std::size_t count, std::size_t group_bytes,
                 std::array<std::uint8_t*, 4> planes) {
  const hn::ScalableTag<std::uint8_t> d;
  hn::Vec<decltype(d)> first;
  hn::Vec<decltype(d)> second;
  hn::Vec<decltype(d)> third;
  hn::Vec<decltype(d)> fourth;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    if (group_bytes == 2) {
      hn::LoadInterleaved2(d, groups + 2 * i, first, second);
    } else if (group_bytes == 3) {
      hn::LoadInterleaved3(d, groups + 3 * i, first, second, third);
      hn::StoreU(third, d, planes[2] + i);
    } else {
      hn::LoadInterleaved4(d, groups + 4 * i, first, second, third, fourth);
      hn::StoreU(third, d, planes[2] + i);
      hn::StoreU(fourth, d, planes[3] + i);
    }
    hn::StoreU(first, d, planes[0] + i);
    hn::StoreU(second, d, planes[1] + i);
  }
  for (; i < count; ++i) {
    for (std::size_t k = 0; k < group_bytes; ++k) planes[k][i] = groups[group_bytes * i + k];
  }
}

/// The weights' high and low bytes are applied apart, so that every sum fits 16 bits and stays exact.
void weigh_colours(std::array<std::uint8_t*, 3> colours, std::size_t count, std::uint8_t* grey) {
  const hn::ScalableTag<std::uint16_t> d;
  const hn::RebindToSigned<decltype(d)> signed_words;
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    auto high = hn::Set(d, 128);
    auto low = hn::Zero(d);
#pragma GCC unroll 3
    for (std::size_t colour = 0; colour < 3; ++colour) {
      const auto level = hn::PromoteTo(d, hn::LoadU(bytes, colours[colour] + i));
      high += level * hn::Set(d, static_cast<std::uint16_t>(kGreyWeights[colour] >> 8));
      low += level * hn::Set(d, static_cast<std::uint16_t>(kGreyWeights[colour] & 255));
    }
    const auto level = hn::ShiftRight<8>(high + hn::ShiftRight<8>(low));
    hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(signed_words, level)), bytes, grey + i);
  }
  for (; i < count; ++i) grey[i] = grey_level(colours[0][i], colours[1][i], colours[2][i]);
}

}  // namespace tracta::picture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::picture {

HWY_EXPORT(split_bytes);
HWY_EXPORT(weigh_colours);

namespace {

/// One plane of a grey format, or three of a coloured one.
void pick_samples(const std::uint8_t* pixels, std::size_t count, PixelFormat format,
                  std::span<std::uint8_t* const> planes) {
  HWY_ALIGN_MAX std::array<std::uint8_t, 4 * kLevelTile> high_bytes;
  HWY_ALIGN_MAX std::array<std::uint8_t, 4 * kLevelTile> unwanted;
  auto& [bytes, places] = format;
  if ((bytes == 6 || bytes == 8) && places[0] % 2 == places[1] % 2 && places[0] % 2 == places[2] % 2) {
    std::array<std::uint8_t*, 4> halves{unwanted.data(), unwanted.data()};
    halves[places[0] % 2] = high_bytes.data();
    bytes /= 2;
    HWY_DYNAMIC_DISPATCH(split_bytes)(pixels, count * bytes, 2, halves);
    pixels = high_bytes.data();
    for (std::uint8_t& place : places) place /= 2;
  }
  if (bytes == 1) {
    std::copy_n(pixels, count, planes[0]);
  } else if (bytes <= 4 && (planes.size() == 1 || (places[2] != places[0] && places[2] != places[1]))) {
    std::array<std::uint8_t*, 4> targets{};
    targets.fill(unwanted.data());
    for (std::size_t plane = 0; plane < planes.size(); ++plane) targets[places[plane]] = planes[plane];
    HWY_DYNAMIC_DISPATCH(split_bytes)(pixels, count, bytes, targets);
  } else {
    for (std::size_t plane = 0; plane < planes.size(); ++plane) {
      for (std::size_t i = 0; i < count; ++i) planes[plane][i] = pixels[i * bytes + places[plane]];
    }
  }
}

}  // namespace

void extract_levels(const std::uint8_t* pixels, std::size_t count, const PixelFormat& format,
                    std::span<std::uint8_t* const> planes) {
  if (format.is_grey() || planes.size() == 3) return pick_samples(pixels, count, format, planes);
  HWY_ALIGN_MAX std::array<std::uint8_t, 3 * kLevelTile> levels;
  const std::array colours{levels.data(), levels.data() + kLevelTile, levels.data() + 2 * kLevelTile};
  pick_samples(pixels, count, format, colours);
  HWY_DYNAMIC_DISPATCH(weigh_colours)(colours, count, planes[0]);
}

}  // namespace tracta::picture
#endif

#include "tracta/histogram.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <random>

#include "base/math/bin_counter.hpp"
#include "support/backends.hpp"
#include "tracta/error.hpp"

namespace tracta::testing {
namespace {

using Counts = std::vector<BinCounts>;

/// Random samples in rows with padding, at an odd address, and their histograms by the definition.
struct RandomPicture {
  RandomPicture(std::size_t width, std::size_t height, PixelLayout layout, unsigned bits,
                std::size_t padding) {
    const std::string_view order =
        std::array{"y", "ya", "rgb", "rgba", "bgr", "bgra"}.at(static_cast<int>(layout));
    const std::size_t stride = width * order.size() * bits / 8 + padding;
    bytes.assign(1 + stride * height, 0xEE);
    pixels = {bytes.data() + 1, width, height, static_cast<std::ptrdiff_t>(stride), layout, bits};
    std::mt19937 random(width);
    for (std::size_t i = 0; i < width * height; ++i) {
      std::uint8_t* sample = &bytes[1 + i / width * stride + i % width * order.size() * bits / 8];
      std::array<unsigned, 3> colour{};
      for (const char letter : order) {
        const auto value = static_cast<std::uint16_t>(random() >> (32 - bits));
        std::memcpy(sample, &value, bits / 8);
        sample += bits / 8;
        if (letter == 'y') colour.fill(value >> (bits - 8));
        if (const std::size_t place = std::string_view("rgb").find(letter); place < 3)
          colour[place] = value >> (bits - 8);
      }
      ++grey[0][(19595 * colour[0] + 38470 * colour[1] + 7471 * colour[2] + 32768) >> 16];
      for (std::size_t channel = 0; channel < 3; ++channel) ++rgb[channel][colour[channel]];
    }
  }

  std::vector<std::uint8_t> bytes;
  Pixels pixels;
  Counts grey = Counts(1);
  Counts rgb = Counts(3);
};

class Levels : public BackendTest {};
class TinyLevels : public BackendTest {};

TEST_P(Levels, EveryLayoutAndDepthMatchesTheDefinition) {
  for (int layout = 0; layout <= static_cast<int>(PixelLayout::bgra); ++layout) {
    for (const unsigned bits : {8U, 16U}) {
      for (const auto& [width, height, padding] : {std::tuple{1, 1, 0}, {67, 5, 3}, {2111, 2, 0}}) {
        SCOPED_TRACE(::testing::Message() << "layout " << layout << ", " << bits << " bits, width " << width);
        const RandomPicture picture(width, height, static_cast<PixelLayout>(layout), bits, padding);
        EXPECT_EQ(histogram(picture.pixels, Channels::grey, execution()).counts, picture.grey);
        EXPECT_EQ(histogram(picture.pixels, Channels::rgb, execution()).counts, picture.rgb);
      }
    }
  }
}

TEST_P(Levels, RowsMayRunUpwards) {
  for (const std::size_t padding : {0, 5}) {
    RandomPicture picture(45, 31, PixelLayout::bgr, 8, padding);
    picture.pixels.first_row = &picture.bytes[1 + 30 * picture.pixels.row_stride];
    picture.pixels.row_stride *= -1;
    EXPECT_EQ(histogram(picture.pixels, Channels::rgb, execution()).counts, picture.rgb);
  }
}

TEST_P(Levels, ThreadsAndChunksChangeNoCount) {
  // One row over and over, which makes several of the host's bands.
  constexpr std::size_t kRows = 700;
  RandomPicture picture(4001, 1, PixelLayout::grey, 8, 0);
  picture.pixels.height = kRows;
  picture.pixels.row_stride = 0;
  for (std::uint64_t& count : picture.grey[0]) count *= kRows;
  EXPECT_EQ(histogram(picture.pixels, Channels::grey, execution(3)).counts, picture.grey);

  const RandomPicture wide(1000, 3, PixelLayout::rgb, 8, 1);
  const ChunkLimit under_a_row(333);
  EXPECT_EQ(histogram(wide.pixels, Channels::rgb, execution(3)).counts, wide.rgb);
}

TEST_P(Levels, NoPixelsGiveZeros) {
  EXPECT_EQ(histogram({.width = 0, .height = 7}, Channels::rgb, execution()).counts, Counts(3));
}

TEST_P(TinyLevels, OneLevelAndNoise) {
  // Enough that the kernel's unrolled loop runs in one of three workers.
  const std::vector<std::uint8_t> flat(50'001, 9);
  Counts expected(1);
  expected[0][9] = flat.size();
  EXPECT_EQ(histogram({flat.data(), flat.size(), 1}, Channels::grey, execution()).counts, expected);
  const RandomPicture noise(301, 1, PixelLayout::grey, 8, 0);
  EXPECT_EQ(histogram(noise.pixels, Channels::grey, execution()).counts, noise.grey);
}

TRACTA_TEST_ON_EVERY_BACKEND(Levels);
TRACTA_TEST_ON_EVERY_BACKEND(TinyLevels);

TEST(Histogram, RefusesWhatIsNoPicture) {
  const std::uint8_t pixel = 0;
  EXPECT_THROW(histogram({&pixel, 1, 1, 1, PixelLayout::grey, 12}), UsageError);
  EXPECT_THROW(histogram({nullptr, 1, 1}), UsageError);
}

TEST(Histogram, CanBeCancelled) {
  const std::uint8_t pixel = 0;
  const std::atomic<bool> cancel = true;
  EXPECT_THROW(histogram({&pixel, 1, 1}, Channels::grey, {.cancel = &cancel}), Cancelled);
}

RC_GTEST_PROP(BinCounter, CountsRunsOfAnyLength,
              (const std::vector<std::pair<std::uint8_t, std::uint8_t>>& runs)) {
  std::vector<std::uint8_t> bins;
  BinCounts expected{};
  for (const auto& [bin, length] : runs) {
    bins.insert(bins.end(), length, bin);
    expected[bin] += length;
  }
  BinCounter counter;
  counter.add(std::span(bins).first(bins.size() / 3));
  counter.add(std::span(bins).subspan(bins.size() / 3));
  RC_ASSERT(counter.take() == expected);
  RC_ASSERT(counter.take() == BinCounts{});
}

}  // namespace
}  // namespace tracta::testing

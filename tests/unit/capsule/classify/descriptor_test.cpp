#include "capsule/classify/descriptor.hpp"

#include <cmath>
#include <cstring>

#include "base/math/random.hpp"
#include "support/backends.hpp"
#include "tracta/error.hpp"

namespace tracta::testing {
namespace {

/// By the hexagon of hues in doubles, which shares no step with the backends. The small term makes a quotient
/// that should be whole round down to that whole number.
int bin_by_definition(int red, int green, int blue) {
  const int high = red > green ? (red > blue ? red : blue) : (green > blue ? green : blue);
  const int low = red < green ? (red < blue ? red : blue) : (green < blue ? green : blue);
  if (high == low) return high / 64 * 64;
  const double span = high - low;
  double sixths = 4 + (red - green) / span;
  if (green == high) sixths = 2 + (blue - red) / span;
  if (red == high) sixths = (green - blue) / span + (green > blue ? 0 : 6);
  return high / 64 * 64 + int(255 * span / high + 1e-9) / 64 * 16 + int(255 * sixths / 6 + 1e-9) / 16;
}

/// Every colour, as R, G, B and a byte of noise, under its bin.
const std::array<std::vector<std::uint32_t>, 256>& colours_by_bin() {
  static const auto kColours = [] {
    std::array<std::vector<std::uint32_t>, 256> colours;
    std::vector<std::uint32_t>* const bins = colours.data();
    for (std::uint32_t colour = 0; colour < 1 << 24; ++colour)
      bins[bin_by_definition(colour & 255, colour >> 8 & 255, colour >> 16)].push_back(colour | colour * 77
                                                                                                    << 24);
    return colours;
  }();
  return kColours;
}

std::span<const std::uint8_t> bytes_of(std::span<const std::uint32_t> pixels) {
  return {reinterpret_cast<const std::uint8_t*>(pixels.data()), pixels.size_bytes()};
}

class Descriptors : public BackendTest {};
TRACTA_TEST_ON_EVERY_BACKEND(Descriptors);

TEST_P(Descriptors, PutEachOfAllColoursInItsBin) {
  // In a frame of this size, a single pixel in another bin would give that bin level 1.
  constexpr std::size_t kPixels = 4032;
  std::vector<CapsuleFrame> frames;
  std::vector<std::size_t> bins;
  for (std::size_t bin = 0; bin < 256; ++bin) {
    const std::span<const std::uint32_t> colours = colours_by_bin()[bin];
    for (std::size_t first = 0; first < colours.size(); first += kPixels) {
      frames.push_back({bytes_of(colours.subspan(first, std::min(kPixels, colours.size() - first))), 4});
      bins.push_back(bin);
    }
  }
  const std::vector<Descriptor> found = describe_frames(frames, execution(2));
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    Descriptor expected{};
    expected[bins[frame]] = 15;
    ASSERT_EQ(found[frame], expected) << "bin " << bins[frame];
  }
}

TEST(ColourBins, FollowTheMpeg7Software) {
  EXPECT_EQ(capsule::colour_bin(255, 0, 0), 255);
  EXPECT_EQ(capsule::colour_bin(255, 1, 0), 240);
  EXPECT_EQ(capsule::colour_bin(68, 68, 68), 64);
  EXPECT_EQ(capsule::colour_bin(185, 185, 185), 128);
}

TEST_P(Descriptors, TurnEveryShareIntoItsLevel) {
  constexpr std::size_t kPixels = 4099;
  // Each window holds one more white pixel than the last.
  std::vector<std::uint32_t> pixels(2 * kPixels, 0xFFFFFF);
  std::fill_n(pixels.begin(), kPixels, 0);
  std::vector<CapsuleFrame> frames;
  for (std::size_t white = 0; white <= kPixels / 2; ++white)
    frames.push_back({bytes_of(std::span(pixels).subspan(white, kPixels)), 4});
  const std::vector<Descriptor> found = describe_frames(frames, execution());
  for (std::size_t white = 0; white < frames.size(); ++white) {
    const double share = std::floor(2047.0 * white / kPixels + 0.49999);
    ASSERT_EQ(found[white][192], std::min(15.0, std::round(15 * std::pow(share / 818.8, 0.4)))) << white;
  }
}

TEST_P(Descriptors, RoundHalfAShareDownInAFrameLargerThanAStage) {
  std::vector<std::uint32_t> pixels(4094 * 300);
  std::fill_n(pixels.begin(), 300, 0xFFFFFF);
  std::fill_n(pixels.end() - 301, 301, 0x0000FF);
  const CapsuleFrame small{bytes_of(std::span(pixels).first(7)), 4};
  const auto found =
      describe_frames(std::array{small, CapsuleFrame{bytes_of(pixels), 4}, small}, execution());
  EXPECT_EQ(found[1][192], 0);
  EXPECT_EQ(found[1][255], 1);
  EXPECT_EQ(found[0][192], 15);
  EXPECT_EQ(found[2], found[0]);
}

class TinyDescriptors : public BackendTest {};
TRACTA_TEST_ON_EVERY_BACKEND(TinyDescriptors);

TEST_P(TinyDescriptors, TakeFramesOfAnySizeAndEitherLayout) {
  std::vector<std::uint8_t> noise(4 * 300);
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = static_cast<std::uint8_t>(random_words(3, i)[0]);
  const std::span<const std::uint8_t> bytes = noise;
  const std::array<CapsuleFrame, 4> frames{
      {{bytes.first(3), 3}, {bytes.subspan(1, 3 * 131), 3}, {bytes, 4}, {bytes.subspan(2, 4 * 65), 4}}};
  const std::vector<Descriptor> found = describe_frames(frames, execution());
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    const auto& [pixels, step] = frames[frame];
    std::array<std::uint64_t, 256> counts{};
    for (std::size_t at = 0; at < pixels.size(); at += step)
      ++counts[bin_by_definition(pixels[at], pixels[at + 1], pixels[at + 2])];
    for (std::size_t bin = 0; bin < 256; ++bin)
      ASSERT_EQ(found[frame][bin], capsule::bin_level(counts[bin], pixels.size() / step))
          << frame << ' ' << bin;
  }
  EXPECT_TRUE(describe_frames({}, execution()).empty());
}

TEST(DescribeFrames, RefusesWhatIsNoFrame) {
  const std::array<std::uint8_t, 10> bytes{};
  for (const CapsuleFrame frame : {CapsuleFrame{}, CapsuleFrame{bytes, 3}, CapsuleFrame{bytes, 0}})
    EXPECT_THROW(describe_frames({&frame, 1}), UsageError);
}

}  // namespace
}  // namespace tracta::testing

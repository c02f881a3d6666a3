#include "capsule/classify/descriptor.hpp"

#include <fmt/core.h>

#include "picture/pixels/frame.hpp"
#include "tracta/error.hpp"

namespace tracta::capsule {

void check_frame(const CapsuleFrame& frame) {
  if ((frame.bytes_per_pixel != 3 && frame.bytes_per_pixel != 4) ||
      frame.pixels.size() % frame.bytes_per_pixel != 0) {
    throw UsageError("a frame is whole pixels of 3 or 4 bytes, with R, G and B first.");
  }
  if (frame.pixels.empty() || pixel_count(frame) > picture::kMaxFramePixels) {
    throw UsageError(fmt::format("a frame has from 1 to {} pixels, not {}.", picture::kMaxFramePixels,
                                 pixel_count(frame)));
  }
}

ColourCounts count_colours_reference(const CapsuleFrame& frame) {
  ColourCounts counts;
  for (std::size_t at = 0; at < frame.pixels.size(); at += frame.bytes_per_pixel) {
    const std::uint8_t* const pixel = &frame.pixels[at];
    ++counts.bins[colour_bin(pixel[0], pixel[1], pixel[2])];
    for (std::size_t channel = 0; channel < 3; ++channel) counts.sums[channel] += pixel[channel];
  }
  return counts;
}

std::uint8_t bin_level(std::uint64_t count, std::uint64_t pixels) {
  // Where round(15 (q / 818.8)^0.4) first reaches 1, 2 and so on.
  constexpr std::array<std::uint64_t, 15> kLevelStarts{1,   3,   10,  22,  41,  67,  102, 145,
                                                       198, 262, 336, 422, 520, 630, 753};
  if (count == 0) return 0;
  // floor(2047 count / pixels + 0.49999), in whole numbers.
  const std::uint64_t share = (204'700'000 * count + 49'999 * pixels) / (100'000 * pixels);
  return static_cast<std::uint8_t>(std::ranges::upper_bound(kLevelStarts, share) - kLevelStarts.begin());
}

FrameDescription describe_counts(const ColourCounts& counts, std::uint64_t pixels) {
  FrameDescription description;
  for (std::size_t bin = 0; bin < kDescriptorBins; ++bin)
    description.descriptor[bin] = bin_level(counts.bins[bin], pixels);
  for (std::size_t channel = 0; channel < 3; ++channel)
    description.colour[channel] = static_cast<std::uint8_t>((counts.sums[channel] + pixels / 2) / pixels);
  return description;
}

}  // namespace tracta::capsule

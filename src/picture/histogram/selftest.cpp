#include "picture/histogram/selftest.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/memory.hpp"
#include "tracta/histogram.hpp"

namespace tracta::picture {
namespace {

/// The largest difference from `expected(channel, level)`.
template <class Expected>
double count_error(const Histogram& counted, Expected expected) {
  double error = 0;
  for (std::size_t channel = 0; channel < counted.counts.size(); ++channel) {
    for (std::size_t level = 0; level < 256; ++level)
      error = worse(error,
                    std::abs(static_cast<double>(counted.counts[channel][level]) - expected(channel, level)));
  }
  return error;
}

/// Level k occurs 3k + 1 times in red, and level 255 - k as often in green. Blue is all 7.
double colour_ramp_error(const Execution& execution) {
  std::vector<std::uint8_t> rgb;
  for (unsigned level = 0; level < 256; ++level) {
    for (unsigned i = 0; i <= 3 * level; ++i)
      rgb.insert(rgb.end(), {static_cast<std::uint8_t>(level), static_cast<std::uint8_t>(255 - level), 7});
  }
  const std::size_t pixels = rgb.size() / 3;
  return count_error(histogram({rgb.data(), pixels, 1, 0, PixelLayout::rgb}, Channels::rgb, execution),
                     [&](std::size_t channel, std::size_t level) {
                       return static_cast<double>(channel == 2
                                                      ? (level == 7 ? pixels : 0)
                                                      : 3 * (channel == 0 ? level : 255 - level) + 1);
                     });
}

/// Pure green is grey level 150.
double flat_green_error(const Execution& execution) {
  constexpr std::size_t kSide = 333;
  std::vector<std::uint8_t> row(3 * kSide);
  for (std::size_t x = 0; x < kSide; ++x) row[3 * x + 1] = 255;
  return count_error(histogram({row.data(), kSide, kSide, 0, PixelLayout::rgb}, Channels::grey, execution),
                     [](std::size_t, std::size_t level) { return level == 150 ? double{kSide * kSide} : 0; });
}

Benchmark level_benchmark(const std::string& content, bool is_flat) {
  std::vector<std::uint64_t> sizes;
  for (const std::uint64_t side : {20, 100, 600, 2000, 3000, 7000, 9000, 10'000})
    sizes.push_back(side * side);
  return {"Grey histogram of " + content, "pixels", "pixels", sizes,
          [is_flat](std::uint64_t pixels, const Execution& execution) -> BenchmarkJob {
            const std::size_t words = pixels / sizeof(std::uint32_t);
            const auto levels = allocate_zeroed<std::uint32_t>(words);
            // The high halves of Knuth's 64-bit congruential generator.
            std::generate_n(levels.get(), words, [is_flat, state = std::uint64_t{1}]() mutable {
              state = state * 6364136223846793005U + 1442695040888963407U;
              return is_flat ? 0x8080'8080U : static_cast<std::uint32_t>(state >> 32);
            });
            return [=](BenchmarkOutput* output) {
              const Histogram counted = histogram({levels.get(), pixels, 1}, Channels::grey, execution);
              if (output != nullptr) {
                for (const std::uint64_t count : counted.counts.front()) append_exactly(*output, count);
              }
              return pixels;
            };
          }};
}

}  // namespace

SelfTests histogram_selftests() {
  return {"hist",
          {{"histogram of a colour ramp", 0, colour_ramp_error},
           {"histogram of one colour", 0, flat_green_error}},
          {level_benchmark("noise", false), level_benchmark("one level", true)}};
}

}  // namespace tracta::picture

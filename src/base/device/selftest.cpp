#include "base/device/selftest.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/progress.hpp"
#include "base/device/queue.hpp"

namespace tracta {

double worse(double first, double second) { return std::isnan(first) || first > second ? first : second; }

void append_exactly(BenchmarkOutput& output, std::uint64_t number) {
  for (const int shift : {0, 24, 48}) output.push_back(static_cast<float>(number >> shift & 0xFF'FFFF));
}

Agreement compare_outputs(const Benchmark& benchmark, const BenchmarkOutput& found,
                          const BenchmarkOutput& expected) {
  const std::size_t compared = std::max(found.size(), expected.size());
  if (found.size() != expected.size() || compared == 0) return {compared, compared, INFINITY};
  Agreement agreement{compared};
  for (std::size_t i = 0; i < compared; ++i) {
    const double difference = std::abs(found[i] - expected[i]);
    agreement.differing += !(difference <= benchmark.tolerance);
    agreement.largest_difference = worse(agreement.largest_difference, difference);
  }
  agreement.holds =
      static_cast<double>(agreement.differing) <= benchmark.stray_share * static_cast<double>(compared);
  return agreement;
}

Timing time_job(const BenchmarkJob& job, double seconds) {
  constexpr std::size_t kMostRuns = 9;
  std::uint64_t work = 0;
  std::vector<double> runs;
  const Stopwatch all;
  do {
    const Stopwatch one;
    work = job(nullptr);
    runs.push_back(one.seconds());
  } while (runs.size() < kMostRuns && all.seconds() < seconds);
  std::ranges::sort(runs);
  return {work, runs[runs.size() / 2], runs.front(), runs.back()};
}

Bandwidth measure_bandwidth(Device& device) {
  // Several times a GPU's largest cache, or a CPU's.
  const std::uint64_t wanted = std::uint64_t{device.info().is_gpu ? 512U : 64U} << 20;
  const std::uint64_t bytes =
      std::min({wanted, device.info().largest_buffer_bytes, device.info().memory_bytes / 8});
  const std::size_t words = bytes / sizeof(std::uint32_t);
  const Staged<std::uint32_t> source(device, words);
  const Buffer<std::uint32_t> target(device, words);
  // Not zeros, which some memory moves faster.
  std::ranges::generate(source.host.span(), [word = 1U]() mutable { return word *= 0x9E3779B9; });

  Queue queue(device);
  Bandwidth best;
  for (int run = 0; run < 4; ++run) {
    const DeviceTimes times = device.measure([&] {
      queue.upload(source, words);
      queue.copy(source.device, target);
      queue.download(source, words);
    });
    const auto moved = static_cast<double>(bytes);
    best = {std::max(best.copy, 2 * moved / times.kernel), std::max(best.upload, moved / times.upload),
            std::max(best.download, moved / times.download)};
  }
  return best;
}

}  // namespace tracta

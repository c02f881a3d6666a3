#include "picture/histogram/level_counters.hpp"

#include <algorithm>

#include "base/core/arithmetic.hpp"
#include "base/device/dialect.h"
#include "base/device/queue.hpp"
#include "picture/histogram/levels.hpp"

namespace tracta::kernels {
#include "picture/histogram/levels.cl"
extern const Program kLevelsProgram;
}  // namespace tracta::kernels

namespace tracta::picture {

namespace {

class ReferenceLevelCounter final : public LevelCounter {
 public:
  explicit ReferenceLevelCounter(std::size_t planes) : counts_(planes) {}

  void add(const PixelView& pixels) override {
    const auto [red, green, blue] = pixels.format.places;
    for (std::size_t y = 0; y < pixels.height; ++y) {
      for (std::size_t x = 0; x < pixels.width; ++x) {
        const std::uint8_t* const pixel = pixels.row(y) + x * pixels.format.bytes;
        if (counts_.size() == 1) {
          ++counts_[0][grey_level(pixel[red], pixel[green], pixel[blue])];
        } else {
          ++counts_[0][pixel[red]];
          ++counts_[1][pixel[green]];
          ++counts_[2][pixel[blue]];
        }
      }
    }
  }
  std::vector<BinCounts> finish() override { return counts_; }

 private:
  std::vector<BinCounts> counts_;
};

/// Gives `take` each run of neighbouring pixels, in the order of their addresses. It returns how many it
/// took.
template <class Take>
void for_each_pixel_run(const PixelView& pixels, Take take) {
  const auto stride = static_cast<std::size_t>(std::abs(pixels.row_stride));
  const bool rows_touch = stride == pixels.width * pixels.format.bytes;
  const std::uint8_t* const lowest = pixels.row(pixels.row_stride < 0 ? pixels.height - 1 : 0);
  const std::size_t run_pixels = pixels.width * (rows_touch ? pixels.height : 1);
  for (std::size_t run = 0; run < (rows_touch ? 1 : pixels.height); ++run) {
    for (std::size_t done = 0; done < run_pixels;)
      done += take(lowest + run * stride + done * pixels.format.bytes, run_pixels - done);
  }
}

class SimdLevelCounter final : public LevelCounter {
 public:
  explicit SimdLevelCounter(std::size_t planes) : counters_(planes) {}

  void add(const PixelView& pixels) override {
    const std::array planes{tiles_[0].data(), tiles_[1].data(), tiles_[2].data()};
    for_each_pixel_run(pixels, [&](const std::uint8_t* first, std::size_t count) {
      if (pixels.format.bytes == 1) {
        counters_[0].add({first, count});
        return count;
      }
      count = std::min(count, kLevelTile);
      extract_levels(first, count, pixels.format, std::span(planes).first(counters_.size()));
      for (std::size_t plane = 0; plane < counters_.size(); ++plane)
        counters_[plane].add({planes[plane], count});
      return count;
    });
  }

  std::vector<BinCounts> finish() override {
    std::vector<BinCounts> counts(counters_.size());
    std::ranges::transform(counters_, counts.begin(), &BinCounter::take);
    return counts;
  }

 private:
  std::vector<BinCounter> counters_;
  alignas(64) std::array<std::array<std::uint8_t, kLevelTile>, 3> tiles_;
};

/// The pixels must be copied to pinned memory in any case, and turning them into levels on the way leaves the
/// bus a third to an eighth of the bytes.
class DeviceLevelCounter final : public LevelCounter {
 public:
  DeviceLevelCounter(Device& device, std::size_t planes, std::size_t chunk_pixels)
      : queue_(device), capacity_(chunk_pixels), counts_(device, planes * kByteBins), totals_(planes) {
    for (std::size_t plane = 0; plane < planes; ++plane)
      planes_.emplace_back(device, words_for(chunk_pixels));
  }

  void add(const PixelView& pixels) override {
    for_each_pixel_run(pixels, [&](const std::uint8_t* first, std::size_t count) {
      count = std::min({count, kLevelTile, capacity_ - staged_});
      std::array<std::uint8_t*, 3> ends{};
      for (std::size_t plane = 0; plane < planes_.size(); ++plane) ends[plane] = end_of(plane);
      extract_levels(first, count, pixels.format, std::span(ends).first(planes_.size()));
      staged_ += count;
      if (staged_ == capacity_) count_staged();
      return count;
    });
    // While the other workers still work. Only small bands wait for more.
    if (2 * staged_ >= capacity_) count_staged();
  }

  std::vector<BinCounts> finish() override {
    if (staged_ > 0) count_staged();
    return totals_;
  }

 private:
  static std::size_t words_for(std::size_t bytes) { return divided_upwards(bytes, sizeof(std::uint64_t)); }

  std::uint8_t* end_of(std::size_t plane) const {
    return reinterpret_cast<std::uint8_t*>(planes_[plane].host.span().data()) + staged_;
  }

  /// No more groups than the device holds at once, since each clears and sums its tables.
  std::uint32_t threads_for(std::size_t words) const {
    const std::size_t resident = queue_.device().info().threads * LEVEL_GROUPS_IN_2048_THREADS / 2048;
    const std::size_t useful = words / (std::size_t{GROUP_SIZE} * LEVEL_WORDS_AT_ONCE * 2);
    return static_cast<std::uint32_t>(GROUP_SIZE * std::max<std::size_t>(std::min(resident, useful), 2));
  }

  void count_staged() {
    const std::size_t words = words_for(staged_);
    const std::size_t padding = words * sizeof(std::uint64_t) - staged_;
    const std::uint32_t threads = threads_for(words);
    std::ranges::fill(counts_.host.span(), 0);
    queue_.upload(counts_, counts_.host.size());
    for (std::size_t plane = 0; plane < planes_.size(); ++plane) {
      std::fill_n(end_of(plane), padding, 0);
      queue_.upload(planes_[plane], words);
      queue_.launch(TRACTA_KERNEL(kLevelsProgram, count_levels), threads, planes_[plane].device,
                    static_cast<std::uint32_t>(words), threads, counts_.device,
                    static_cast<std::uint32_t>(plane * kByteBins));
    }
    queue_.download(counts_, counts_.host.size());
    queue_.finish();
    for (std::size_t i = 0; i < counts_.host.size(); ++i)
      totals_[i / kByteBins][i % kByteBins] += counts_.host.span()[i];
    for (BinCounts& total : totals_) total[0] -= padding;
    staged_ = 0;
  }

  Queue queue_;
  std::size_t capacity_;
  std::vector<Staged<std::uint64_t>> planes_;
  Staged<std::uint32_t> counts_;
  std::size_t staged_ = 0;
  std::vector<BinCounts> totals_;
};

}  // namespace

std::unique_ptr<LevelCounter> host_level_counter(CpuBackend backend, std::size_t planes) {
  if (backend == CpuBackend::reference) return std::make_unique<ReferenceLevelCounter>(planes);
  return std::make_unique<SimdLevelCounter>(planes);
}

std::unique_ptr<LevelCounter> device_level_counter(Device& device, std::size_t planes,
                                                   std::size_t chunk_pixels) {
  return std::make_unique<DeviceLevelCounter>(device, planes, std::min(chunk_pixels, kMostLevelsInLaunch));
}

}  // namespace tracta::picture

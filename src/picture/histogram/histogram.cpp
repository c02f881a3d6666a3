#include "picture/histogram/histogram.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/device/scheduler.hpp"
#include "picture/histogram/level_counters.hpp"
#include "picture/histogram/levels.hpp"

namespace tracta::picture {
namespace {

/// Long beside the cost of handing it to a thread, and short enough to share a small picture.
constexpr std::size_t kHostBandPixels = std::size_t{1} << 20;
constexpr std::size_t kDeviceChunkPixels = std::size_t{1} << 24;
/// Copying to pinned memory takes the host longer than the bus or the kernel takes.
constexpr unsigned kMostLevelWorkers = 8;
/// About what one core takes, by which `auto` chooses.
constexpr double kSecondsToCountPixel = 0.4e-9;

class BandsInMemory final : public BandSource {
 public:
  explicit BandsInMemory(const PixelView& whole) : whole_(whole) {
    width = whole.width;
    height = whole.height;
  }

  bool read(Band& band, std::size_t pixels) override {
    if (width == 0 || top_ == height) return false;
    const std::size_t columns = std::min(width - left_, pixels);
    const std::size_t rows = columns < width ? 1 : std::min(height - top_, pixels / width);
    band.pixels = {whole_.row(top_) + left_ * whole_.format.bytes, columns, rows, whole_.row_stride,
                   whole_.format};
    band.left = left_;
    band.top = top_;
    left_ = (left_ + columns) % width;
    if (left_ == 0) top_ += rows;
    return true;
  }

 private:
  PixelView whole_;
  std::size_t left_ = 0;
  std::size_t top_ = 0;
};

PixelFormat pixel_format_of(const Pixels& pixels) {
  if (pixels.sample_bits != 8 && pixels.sample_bits != 16)
    throw UsageError(fmt::format("a histogram takes samples of 8 or 16 bits, not {}.", pixels.sample_bits));
  constexpr std::array<std::size_t, 6> kSamples{1, 2, 3, 4, 3, 4};
  PixelFormat format = PixelFormat::of_samples(kSamples.at(static_cast<std::size_t>(pixels.layout)),
                                               pixels.sample_bits / 8, false);
  if (pixels.layout == PixelLayout::bgr || pixels.layout == PixelLayout::bgra)
    std::ranges::reverse(format.places);
  return format;
}

/// Adds the counts of stored values to those of the levels that they stand for.
void add_as_levels(const std::vector<BinCounts>& stored, const std::vector<PaletteColour>& palette,
                   Histogram& histogram) {
  for (std::size_t channel = 0; channel < histogram.counts.size(); ++channel) {
    const BinCounts& counts = stored[stored.size() == 1 ? 0 : channel];
    for (std::size_t value = 0; value < (palette.empty() ? kByteBins : palette.size()); ++value) {
      std::size_t level = value;
      if (!palette.empty()) {
        const PaletteColour& colour = palette[value];
        level = histogram.counts.size() == 1 ? grey_level(colour[0], colour[1], colour[2]) : colour[channel];
      }
      histogram.counts[channel][level] += counts[value];
    }
  }
}

Histogram count_bands(BandSource& source, Channels channels, const Placement& placement,
                      const Execution& execution) {
  const std::size_t pixels = source.width * source.height;
  Histogram histogram{std::vector<BinCounts>(channels == Channels::rgb ? 3 : 1)};
  std::optional<ChunkScheduler> scheduler;
  if (!placement.devices.empty()) {
    const auto threads_each = static_cast<unsigned>(thread_count(execution) / placement.devices.size());
    scheduler.emplace(placement,
                      ChunkPlan{.items = pixels,
                                .items_per_chunk = kDeviceChunkPixels,
                                .item_multiple = sizeof(std::uint64_t),
                                .bytes_per_item = histogram.counts.size(),
                                .workers = std::clamp(threads_each, ChunkPlan().workers, kMostLevelWorkers)});
  }
  const std::size_t band_pixels = scheduler ? scheduler->chunk_items() : kHostBandPixels;
  const auto workers =
      scheduler
          ? scheduler->workers()
          : static_cast<unsigned>(std::min<std::size_t>(thread_count(execution), pixels / band_pixels + 1));

  std::vector<Band> bands(pipeline_slots(workers));
  std::vector<std::unique_ptr<LevelCounter>> counters(workers);
  Progress progress(execution, "Counting", pixels);
  const auto count = [&](std::size_t slot, unsigned worker) {
    const PixelView& band = bands[slot].pixels;
    if (counters[worker] == nullptr) {
      const std::size_t planes = band.format.is_grey() ? 1 : histogram.counts.size();
      Device* const device = scheduler ? scheduler->device_for(worker) : nullptr;
      counters[worker] = device != nullptr ? device_level_counter(*device, planes, band_pixels)
                                           : host_level_counter(*placement.host, planes);
    }
    counters[worker]->add(band);
    progress.advance(band.width * band.height);
  };
  run_pipeline(workers, {[&](std::size_t slot) { return source.read(bands[slot], band_pixels); }, count,
                         [](std::size_t) { return true; }});

  for (const std::unique_ptr<LevelCounter>& counter : counters) {
    if (counter != nullptr) add_as_levels(counter->finish(), source.palette, histogram);
  }
  histogram.device = scheduler ? scheduler->names() : device_name(*placement.host);
  return histogram;
}

}  // namespace

Histogram histogram_of_bands(const std::function<std::unique_ptr<BandSource>()>& open, Channels channels,
                             const Execution& execution) {
  std::unique_ptr<BandSource> unread = open();
  Histogram result;
  run_placed(execution, static_cast<double>(unread->width * unread->height) * kSecondsToCountPixel,
             [&](const Placement& placement) {
               const std::unique_ptr<BandSource> source =
                   unread != nullptr ? std::exchange(unread, nullptr) : open();
               result = count_bands(*source, channels, placement, execution);
             });
  return result;
}

}  // namespace tracta::picture

namespace tracta {

Histogram histogram(const Pixels& pixels, Channels channels, const Execution& execution) {
  const picture::PixelView whole{static_cast<const std::uint8_t*>(pixels.first_row), pixels.width,
                                 pixels.height, pixels.row_stride, picture::pixel_format_of(pixels)};
  if (whole.top_row == nullptr && whole.width > 0 && whole.height > 0)
    throw UsageError("the picture has a size but no pixels.");
  return picture::histogram_of_bands([&] { return std::make_unique<picture::BandsInMemory>(whole); },
                                     channels, execution);
}

}  // namespace tracta

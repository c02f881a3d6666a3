// The patches are taken one layer at a time. Only that layer's slices are held with each voxel's samples side
// by side, and a slice goes back into the scan once no further patch reaches it.
#include "mri/preprocess/denoise.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "base/core/arithmetic.hpp"
#include "base/core/memory.hpp"
#include "mri/preprocess/shrinkage.hpp"

namespace tracta::mri {
namespace {

/// The patches along one axis. Each overlaps its two neighbours only, and the last is cut off at the end.
class PatchRow {
 public:
  PatchRow(std::size_t length, std::size_t side)
      : length_(length),
        side_(side),
        stride_((side + 1) / 2),
        count_(divided_upwards(length - side, stride_) + 1) {}

  std::size_t count() const { return count_; }
  std::size_t first(std::size_t patch) const { return patch < count_ ? patch * stride_ : length_; }
  std::size_t end(std::size_t patch) const { return patch + 1 < count_ ? first(patch) + side_ : length_; }
  std::size_t longest() const { return side_; }

 private:
  std::size_t length_, side_, stride_, count_;
};

class Denoiser {
 public:
  Denoiser(const Volumes& volumes, std::span<const float> noise, const Size& side, const Host& host)
      : volumes_(volumes),
        noise_(noise),
        host_(host),
        axes_{{{volumes.size[0], side[0]}, {volumes.size[1], side[1]}, {volumes.size[2], side[2]}}},
        area_(volumes.size[0] * volumes.size[1]),
        held_(area_ * axes_[2].longest()),
        workers_(host.threads),
        row_length_(shrinker(0).row_length()),
        samples_(allocate_zeroed<float>(held_ * row_length_)),
        sums_(allocate_zeroed<float>(held_ * row_length_)),
        weights_(held_) {}

  void run() {
    Progress progress(host_.execution, "Denoising", axes_[2].count());
    for (std::size_t layer = 0, loaded = 0; layer < axes_[2].count(); ++layer) {
      for_each_stretch(loaded, axes_[2].end(layer), &Denoiser::load);
      loaded = axes_[2].end(layer);
      // Tiles of one turn share no voxel, so every sum is taken in one order.
      for (std::size_t turn = 0; turn < 4; ++turn) shrink_tiles(layer, turn % 2, turn / 2);
      for_each_stretch(axes_[2].first(layer), axes_[2].first(layer + 1), &Denoiser::give_back);
      progress.advance(1);
    }
  }

 private:
  /// Voxels that are turned at once, within the cache.
  static constexpr std::size_t kStretch = 128;
  static constexpr std::size_t kTilePatches = 7;

  /// Each on cache lines of its own.
  struct alignas(128) Worker {
    std::unique_ptr<Shrinker> shrinker;
    std::vector<const float*> rows;
    std::vector<float*> sums;
    std::vector<std::size_t> places;
  };

  Shrinker& shrinker(unsigned worker) {
    std::unique_ptr<Shrinker>& own = workers_[worker].shrinker;
    if (!own)
      own = (host_.backend == CpuBackend::simd ? simd_shrinker : reference_shrinker)(volumes_.count());
    return *own;
  }

  void for_each_stretch(std::size_t first_slice, std::size_t end_slice,
                        void (Denoiser::*work)(std::size_t, std::size_t)) {
    constexpr std::size_t kItem = 8 * kStretch;
    const std::size_t per_slice = divided_upwards(area_, kItem);
    host_.for_each((end_slice - first_slice) * per_slice, [&](std::size_t item, unsigned) {
      const std::size_t start = item % per_slice * kItem, end = std::min(area_, start + kItem);
      for (std::size_t at = start; at < end; at += kStretch)
        (this->*work)((first_slice + item / per_slice) * area_ + at, std::min(kStretch, end - at));
    });
  }

  void load(std::size_t first, std::size_t count) {
    const std::size_t place = first % held_, step = row_length_;
    for (std::size_t volume = 0; volume < volumes_.count(); ++volume) {
      const float* const from = &volumes_[volume][first];
      float* const to = &samples_[place * step + volume];
      for (std::size_t i = 0; i < count; ++i) to[i * step] = from[i];
    }
    std::fill_n(&sums_[place * step], count * step, 0.0F);
    std::fill_n(&weights_[place], count, 0.0F);
  }

  void give_back(std::size_t first, std::size_t count) {
    const std::size_t place = first % held_, step = row_length_;
    std::array<float, kStretch> scales{};
    for (std::size_t i = 0; i < count; ++i) {
      const float weight = weights_[place + i];
      scales[i] = weight > 0 ? 1 / weight : 1;
      if (weight == 0) std::copy_n(&samples_[(place + i) * step], step, &sums_[(place + i) * step]);
    }
    for (std::size_t volume = 0; volume < volumes_.count(); ++volume) {
      const float* const from = &sums_[place * step + volume];
      float* const to = &volumes_[volume][first];
      for (std::size_t i = 0; i < count; ++i) to[i] = scales[i] * from[i * step];
    }
  }

  void shrink_tiles(std::size_t layer, std::size_t x_turn, std::size_t y_turn) {
    const std::size_t across = (divided_upwards(axes_[0].count(), kTilePatches) + 1 - x_turn) / 2;
    const std::size_t down = (axes_[1].count() + 1 - y_turn) / 2;
    host_.for_each(across * down, [&](std::size_t tile, unsigned worker) {
      const std::size_t first = (2 * (tile % across) + x_turn) * kTilePatches;
      for (std::size_t x = first; x < std::min(first + kTilePatches, axes_[0].count()); ++x)
        shrink_patch({x, 2 * (tile / across) + y_turn, layer}, worker);
    });
  }

  void shrink_patch(const Size& patch, unsigned worker) {
    auto& [_, rows, sums, places] = workers_[worker];
    rows.clear();
    sums.clear();
    places.clear();
    double variance = 0;
    const std::size_t left = axes_[0].first(patch[0]), right = axes_[0].end(patch[0]);
    for (std::size_t z = axes_[2].first(patch[2]); z < axes_[2].end(patch[2]); ++z) {
      const std::size_t slice = z * area_ % held_;
      for (std::size_t y = axes_[1].first(patch[1]); y < axes_[1].end(patch[1]); ++y) {
        for (std::size_t at = y * volumes_.size[0] + left; at < y * volumes_.size[0] + right; ++at) {
          const double sigma = noise_[z * area_ + at];
          if (!(sigma > 0)) continue;
          variance += sigma * sigma;
          places.push_back(slice + at);
          rows.push_back(&samples_[(slice + at) * row_length_]);
          sums.push_back(&sums_[(slice + at) * row_length_]);
        }
      }
    }
    if (rows.size() < 2) return;
    const float weight =
        shrinker(worker).add_estimates({rows, sums, variance / static_cast<double>(rows.size())});
    for (const std::size_t place : places) weights_[place] += weight;
  }

  const Volumes& volumes_;
  std::span<const float> noise_;
  const Host& host_;
  std::array<PatchRow, 3> axes_;
  std::size_t area_;
  /// Voxels. A voxel's place is its index modulo this.
  std::size_t held_;
  std::vector<Worker> workers_;
  std::size_t row_length_;
  std::shared_ptr<float[]> samples_;
  std::shared_ptr<float[]> sums_;
  std::vector<float> weights_;
};

}  // namespace

Size patch_size(const Size& grid, std::size_t volumes) {
  constexpr std::size_t kLeastVoxels = 125;
  for (std::size_t side = 5;; side += 2) {
    const Size patch{std::min(side, grid[0]), std::min(side, grid[1]), std::min(side, grid[2])};
    if (voxels_in(patch) >= std::max(volumes, kLeastVoxels) || patch == grid) return patch;
  }
}

void denoise(const Volumes& volumes, std::span<const float> noise, const Host& host) {
  Denoiser(volumes, noise, patch_size(volumes.size, volumes.count()), host).run();
}

}  // namespace tracta::mri

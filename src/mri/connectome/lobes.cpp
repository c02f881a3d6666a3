#include "mri/connectome/lobes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/core/failure.hpp"
#include "base/core/memory.hpp"
#include "base/core/text.hpp"
#include "base/math/algebra.hpp"
#include "mri/fod/axes.hpp"
#include "mri/fod/harmonics.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kLobeStretch = 32 * kLobeTile;

/// Each `split` adds the lobes of the voxels to `found`, by rising peak, and gives each its count and row.
class LobeSplitter {
 public:
  LobeSplitter(const Image& fod, std::size_t degree, const LobeMap& map)
      : samples_(float_samples(fod)),
        terms_(fod.volumes),
        basis_(harmonic_matrix(even_axes(), degree)),
        float_basis_(basis_.values().begin(), basis_.values().end()),
        map_(map) {}

  void split_plainly(std::span<const std::uint32_t> voxels, std::vector<Lobe>& found) const {
    for (const std::uint32_t voxel : voxels) {
      std::array<double, kMeshAxes> amplitudes{};
      for (std::size_t axis = 0; axis < kMeshAxes; ++axis) {
        for (std::size_t term = 0; term < terms_; ++term)
          amplitudes[axis] += basis_(axis, term) * coefficient(voxel, term);
      }
      if (!std::ranges::all_of(amplitudes, [](double amplitude) { return std::isfinite(amplitude); }))
        continue;
      std::map<std::uint16_t, std::vector<std::size_t>> axes_under_peak;
      for (std::size_t axis = 0; axis < kMeshAxes; ++axis) {
        const std::uint16_t peak = climb(amplitudes, static_cast<std::uint16_t>(axis));
        if (amplitudes[axis] > 0 && amplitudes[peak] > kLeastLobePeak) axes_under_peak[peak].push_back(axis);
      }
      std::uint8_t* const row = cleared_row(voxel);
      for (const auto& [peak, axes] : axes_under_peak) {
        double integral = 0;
        for (const std::size_t axis : axes) {
          integral += amplitudes[axis] * mesh_.area(axis);
          row[axis] = map_.voxels[voxel].count;
        }
        found.push_back({static_cast<float>(integral), peak});
        ++map_.voxels[voxel].count;
      }
    }
  }

  void split_in_tiles(std::span<const std::uint32_t> voxels, std::vector<Lobe>& found) const {
    std::vector<float> fods(terms_ * kLobeTile);
    std::vector<float> amplitudes(kMeshAxes * kLobeTile);
    std::vector<std::int32_t> uphill(amplitudes.size());
    for (std::size_t first = 0; first < voxels.size(); first += kLobeTile) {
      const auto tile = voxels.subspan(first, std::min(kLobeTile, voxels.size() - first));
      for (std::size_t term = 0; term < terms_; ++term) {
        for (std::size_t lane = 0; lane < tile.size(); ++lane)
          fods[term * kLobeTile + lane] = coefficient(tile[lane], term);
      }
      sample_and_climb(float_basis_, fods.data(), amplitudes.data(), uphill.data());
      for (std::size_t lane = 0; lane < tile.size(); ++lane)
        gather_basins(tile[lane], &amplitudes[lane], &uphill[lane], found);
    }
  }

 private:
  float coefficient(std::size_t voxel, std::size_t term) const {
    return samples_[term * map_.grid.voxel_count() + voxel];
  }

  std::uint8_t* cleared_row(std::size_t voxel) const {
    std::uint8_t* const row = map_.rows.get() + map_.voxels[voxel].row * kMeshAxes;
    std::fill_n(row, kMeshAxes, kBetweenLobes);
    return row;
  }

  std::uint16_t climb(const std::array<double, kMeshAxes>& amplitudes, std::uint16_t axis) const {
    while (true) {
      const auto next =
          std::ranges::max(mesh_.patch(axis), {}, [&](auto other) { return amplitudes[other]; });
      if (next == axis) return axis;
      axis = next;
    }
  }

  /// Its loops have no branch that depends on one axis, since none could be foreseen.
  void gather_basins(std::size_t voxel, const float* amplitudes, const std::int32_t* uphill,
                     std::vector<Lobe>& found) const {
    std::array<std::uint16_t, kMeshAxes> above, positive, peaks;
    std::size_t positives = 0, peak_count = 0;
    for (std::size_t axis = 0; axis < kMeshAxes; ++axis) {
      const float amplitude = amplitudes[axis * kLobeTile];
      above[axis] = static_cast<std::uint16_t>(uphill[axis * kLobeTile]);
      positive[positives] = peaks[peak_count] = static_cast<std::uint16_t>(axis);
      positives += amplitude > 0 ? 1 : 0;
      peak_count += static_cast<std::size_t>(amplitude > kLeastLobePeak) & (above[axis] == axis ? 1U : 0U);
    }
    if (peak_count == 0) return;
    const std::span axes(positive.data(), positives);
    for (unsigned moved = 1; moved != 0;) {
      moved = 0;
      for (const std::uint16_t axis : axes) {
        const std::uint16_t next = above[above[above[axis]]];
        moved |= next ^ above[next];
        above[axis] = next;
      }
    }
    std::uint8_t* const row = cleared_row(voxel);
    for (std::size_t lobe = 0; lobe < peak_count; ++lobe) row[peaks[lobe]] = static_cast<std::uint8_t>(lobe);
    std::array<float, kBetweenLobes + 1> integrals{};
    for (const std::uint16_t axis : axes) {
      const std::uint8_t lobe = row[axis] = row[above[axis]];
      integrals[lobe] += amplitudes[axis * kLobeTile] * static_cast<float>(mesh_.area(axis));
    }
    if (!std::all_of(&integrals[0], &integrals[peak_count], [](float sum) { return std::isfinite(sum); }))
      return;
    for (std::size_t lobe = 0; lobe < peak_count; ++lobe) found.push_back({integrals[lobe], peaks[lobe]});
    map_.voxels[voxel].count = static_cast<std::uint8_t>(peak_count);
  }

  std::span<const float> samples_;
  std::size_t terms_;
  Matrix basis_;
  std::vector<float> float_basis_;
  const AxisMesh& mesh_ = AxisMesh::shared();
  const LobeMap& map_;
};

}  // namespace

std::uint32_t LobeMap::lobe_with_nearest_peak(const VoxelLobes& voxel, std::size_t axis) const {
  const std::span<const Vec3> axes = even_axes();
  const auto own = std::span(lobes).subspan(voxel.first, voxel.count);
  const auto closeness = [&](const Lobe& lobe) { return std::abs(dot(axes[lobe.peak], axes[axis])); };
  return voxel.first + static_cast<std::uint32_t>(std::ranges::max_element(own, {}, closeness) - own.begin());
}

LobeMap split_into_lobes(const Image& fod, std::string_view name, const Host& host) {
  const std::size_t degree = validate_fods(fod);
  const Image floats = as_float32(fod);
  LobeMap map{.grid = fod.grid, .voxels = allocate_zeroed<VoxelLobes>(fod.grid.voxel_count())};
  std::vector<std::uint32_t> filled;
  const std::span<const float> means = float_samples(floats).first(fod.grid.voxel_count());
  for (std::uint32_t voxel = 0; voxel < means.size(); ++voxel) {
    if (!(means[voxel] > 0)) continue;
    map.voxels[voxel].row = static_cast<std::uint32_t>(filled.size());
    filled.push_back(voxel);
  }
  map.rows = allocate_zeroed<std::uint8_t>((filled.size() + 1) * kMeshAxes);

  const LobeSplitter splitter(floats, degree, map);
  std::vector<std::vector<Lobe>> found((filled.size() + kLobeStretch - 1) / kLobeStretch);
  Progress progress(host.execution, "Splitting FODs", filled.size());
  host.for_each(found.size(), [&](std::size_t stretch, unsigned) {
    const std::size_t first = stretch * kLobeStretch;
    const auto voxels = std::span(filled).subspan(first, std::min(kLobeStretch, filled.size() - first));
    if (host.backend == CpuBackend::simd) {
      splitter.split_in_tiles(voxels, found[stretch]);
    } else {
      splitter.split_plainly(voxels, found[stretch]);
    }
    progress.advance(voxels.size());
  });

  for (const std::vector<Lobe>& some : found) map.lobes.insert(map.lobes.end(), some.begin(), some.end());
  if (map.lobes.size() - 1 > kMaxLobes) {
    throw file_error(name,
                     fmt::format("its FODs have {} lobes, over the limit of {}",
                                 with_commas(map.lobes.size() - 1), with_commas(kMaxLobes)),
                     "Make them within a mask of the brain, or on a coarser grid");
  }
  std::uint32_t next = 1;
  for (const std::uint32_t voxel : filled) {
    VoxelLobes& own = map.voxels[voxel];
    if (own.count > 0) own.first = next & kMaxLobes;
    next += own.count;
  }
  return map;
}

}  // namespace tracta::mri

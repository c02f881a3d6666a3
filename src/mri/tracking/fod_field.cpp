#include "mri/tracking/fod_field.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/core/arithmetic.hpp"
#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "mri/fod/polynomial.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kFodRun = 128;
using FodRunValues = std::array<float, kFodRun>;

struct HarmonicShare {
  std::size_t harmonic;
  float weight;
};

/// For each term of a cell, the harmonics that have a share in it. Symmetry leaves out most.
std::vector<std::vector<HarmonicShare>> shares_of_terms(const FodField& field) {
  const Matrix polynomial = harmonics_to_polynomial(field.degree);
  const auto factorial = [](std::size_t n) { return std::tgamma(static_cast<double>(n + 1)); };
  std::vector<std::vector<HarmonicShare>> shares(harmonic_count(field.degree));
  for (std::size_t b = 0; b <= field.degree; ++b) {
    for (std::size_t c = 0; b + c <= field.degree; ++c) {
      const double scale = factorial(field.degree - b - c) * factorial(b) * factorial(c);
      for (std::size_t harmonic = 0; harmonic < harmonic_count(field.given_degree); ++harmonic) {
        const double weight = polynomial(monomial_index(b, c), harmonic);
        if (std::abs(weight) > 1e-5)
          shares[monomial_index(b, c)].push_back({harmonic, static_cast<float>(scale * weight)});
      }
    }
  }
  return shares;
}

/// By Cauchy's inequality, the harmonics of degree l give at most their norm times √((2l + 1)/4π). A single
/// fibre reaches that.
FodRunValues ceilings_of(std::span<const FodRunValues> harmonics, std::size_t degree) {
  FodRunValues ceilings{};
  for (std::size_t l = 0; l <= degree; l += 2) {
    FodRunValues squares{};
    for (const FodRunValues& values : harmonics.subspan(harmonic_count(l) - (2 * l + 1), 2 * l + 1)) {
#pragma omp simd
      for (std::size_t i = 0; i < kFodRun; ++i) squares[i] += values[i] * values[i];
    }
    const auto scale = static_cast<float>(static_cast<double>(2 * l + 1) / (4 * std::numbers::pi));
    for (std::size_t i = 0; i < kFodRun; ++i) ceilings[i] += std::sqrt(scale * squares[i]);
  }
  return ceilings;
}

std::vector<std::size_t> voxels_with_fods(const Image& fods) {
  std::vector<float> density(fods.grid.voxel_count());
  read_samples(fods, 0, std::span(density));
  std::vector<std::size_t> voxels;
  for (std::size_t voxel = 0; voxel < density.size(); ++voxel) {
    if (density[voxel] != 0 && std::isfinite(density[voxel])) voxels.push_back(voxel);
  }
  return voxels;
}

/// Of at most `kFodRun` voxels, in rising order.
void read_harmonics(const Image& fods, std::span<const std::size_t> voxels,
                    std::span<FodRunValues> harmonics) {
  for (std::size_t first = 0, end = 1; first < voxels.size(); first = end++) {
    while (end < voxels.size() && voxels[end] == voxels[end - 1] + 1) ++end;
    for (std::size_t volume = 0; volume < fods.volumes; ++volume) {
      read_samples(fods, volume * fods.grid.voxel_count() + voxels[first],
                   std::span(harmonics[volume]).subspan(first, end - first));
    }
  }
}

template <class Value>
void repeat_outer_voxels(const FodField& field, std::vector<Value>& values) {
  for (const auto& [stride, whole] :
       {std::pair{std::size_t{1}, field.row}, {field.row, field.slice}, {field.slice, values.size()}}) {
    for (Value* start = values.data(); start != values.data() + values.size(); start += whole) {
      std::copy_n(start + stride, stride, start);
      std::copy_n(start + whole - 2 * stride, stride, start + whole - stride);
    }
  }
}

}  // namespace

FodField make_fod_field(const Image& fods, const Mask* mask, const Execution& execution) {
  const Grid& grid = fods.grid;
  FodField field{.grid = grid, .given_degree = validate_fods(fods)};
  field.world_to_voxel = inverse(grid.voxel_to_world);
  field.degree = std::max(kFodDegree, divided_upwards(field.given_degree, std::size_t{4}) * 4);
  field.row = grid.size[0] + 2;
  field.slice = field.row * (grid.size[1] + 2);
  const std::size_t places = field.slice * (grid.size[2] + 2);
  if (places > std::numeric_limits<std::int32_t>::max())
    throw Error("the FOD image has too many voxels to track on. Crop it to the brain.");
  field.cell_of.resize(places);
  field.bounds.assign(places, {CubeBounds::kFlags});
  const bool is_mask_aligned = mask != nullptr && same_grid(mask->grid, grid);

  const std::vector<std::size_t> filled = voxels_with_fods(fods);
  const auto shares = shares_of_terms(field);
  const std::size_t width = fod_cell_floats(field.degree);
  const auto cells = allocate_zeroed<float>((filled.size() + 1) * width);
  parallel_for(
      thread_count(execution), divided_upwards(filled.size(), kFodRun), [&](std::size_t run, unsigned) {
        throw_if_cancelled(execution);
        const std::size_t first = run * kFodRun;
        const auto voxels = std::span(filled).subspan(first, std::min(kFodRun, filled.size() - first));
        std::vector<FodRunValues> harmonics(fods.volumes);
        read_harmonics(fods, voxels, harmonics);
        for (std::size_t term = 0; term < shares.size(); ++term) {
          FodRunValues sums{};
          for (const HarmonicShare& share : shares[term]) {
#pragma omp simd
            for (std::size_t i = 0; i < kFodRun; ++i) sums[i] += share.weight * harmonics[share.harmonic][i];
          }
          for (std::size_t i = 0; i < voxels.size(); ++i)
            cells.get()[(first + i + 1) * width + term] = sums[i];
        }
        const FodRunValues ceilings = ceilings_of(harmonics, field.given_degree);
        for (std::size_t i = 0; i < voxels.size(); ++i) {
          if (!(ceilings[i] > 0 && std::isfinite(ceilings[i]))) continue;
          const Vec3 at = voxel_coordinates(grid, voxels[i]);
          const std::size_t place =
              field.place(static_cast<std::ptrdiff_t>(at[0]), static_cast<std::ptrdiff_t>(at[1]),
                          static_cast<std::ptrdiff_t>(at[2]));
          field.cell_of[place] = static_cast<std::uint32_t>(first + i + 1);
          const bool is_inside = mask == nullptr || (is_mask_aligned && mask->inside[voxels[i]] != 0);
          field.bounds[place] = {(std::bit_cast<std::uint32_t>(ceilings[i]) & ~CubeBounds::kFlags) |
                                 (is_inside ? 0 : CubeBounds::kMayLeaveMask)};
        }
      });
  repeat_outer_voxels(field, field.cell_of);
  repeat_outer_voxels(field, field.bounds);
  for (const std::size_t stride : {std::size_t{1}, field.row, field.slice}) {
    for (std::size_t place = 0; place + stride < places; ++place)
      field.bounds[place] = field.bounds[place] | field.bounds[place + stride];
  }
  field.cells = cells;
  return field;
}

}  // namespace tracta::mri

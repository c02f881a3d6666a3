#include "mri/bundles/placed_atlas.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/tracts/batch_source.hpp"
#include "mri/tracts/measures.hpp"
#include "mri/tracts/profile.hpp"
#include "mri/tracts/resampler.hpp"
#include "mri/volume/brain_size.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/voxel_lookup.hpp"

namespace tracta::mri {
namespace {

/// Of one bundle. More would only cost time.
constexpr std::size_t kMostAtlasFibres = 1000;
constexpr double kAtlasStepMm = 2.5;
/// A slab of 110 mm leaves a corticospinal tract three quarters of its length.
constexpr double kLeastTellingShare = 2.0 / 3;
/// Of a fibre's points, those that may lie in the brain beside its longest run.
constexpr double kMostBeyondGap = 0.1;

FibreBatch in_even_steps(const FibreBatch& fibres, double step_mm) {
  constexpr double kMostSteps = 1000;
  const std::size_t count = std::min(fibres.size(), kMostAtlasFibres);
  FibreBatch even;
  Resampler resampler;
  for (std::size_t i = 0; i < count; ++i) {
    if (!resampler.measure(fibres.fibre(i * fibres.size() / count))) continue;
    const double steps = std::clamp(std::ceil(resampler.length() / step_mm), 8.0, kMostSteps);
    even.points.resize(even.points.size() + static_cast<std::size_t>(steps) + 1);
    resampler.place(std::span(even.points).subspan(even.offsets.back()));
    even.end_fibre();
  }
  return even;
}

double template_scale_of(const Image& anisotropy) {
  const Mask brain = nonzero_mask(anisotropy);
  return brain_scale(brain.grid, &brain);
}

}  // namespace

std::vector<std::uint8_t> points_inside(const Mask& mask, std::span<const Point> points) {
  std::vector<std::int32_t> voxels(points.size());
  nearest_voxels(mask.grid, inverse(mask.grid.voxel_to_world), points, voxels.data());
  std::vector<std::uint8_t> flags(points.size());
  std::ranges::transform(voxels, flags.begin(), [&](std::int32_t voxel) -> std::uint8_t {
    return voxel != kNoVoxel && mask.inside[voxel] != 0 ? 1 : 0;
  });
  return flags;
}

std::span<const std::uint8_t> longest_run(std::span<const std::uint8_t> flags) {
  std::span<const std::uint8_t> longest = flags.first(0);
  for (auto start = flags.begin(); start != flags.end();) {
    const auto end = std::find(start, flags.end(), 0);
    if (end - start > std::ssize(longest)) longest = {start, end};
    start = std::find(end, flags.end(), 1);
  }
  return longest;
}

PlacedAtlas::PlacedAtlas(const Atlas& atlas, const Transform& to_scan, const Mask& brain, const Host& host)
    : to_scan_(to_scan),
      brain_(brain),
      size_ratio_(std::cbrt(std::abs(determinant(to_scan.to_fixed.affine.linear)))),
      template_scale_(template_scale_of(atlas.anisotropy)),
      evened_(atlas.bundles.size()),
      floor_z_(INFINITY),
      bundles_(atlas.bundles.size()) {
  host.for_each(bundles_.size(), [&](std::size_t index, unsigned) {
    evened_[index] = in_even_steps(atlas.bundles[index].fibres, kAtlasStepMm * template_scale_);
    bundles_[index] = cut_to_brain(carried(evened_[index]), Kept::all);
  });
  for (const FibreBatch& bundle : evened_) {
    for (const Point& point : bundle.points) floor_z_ = std::min<double>(floor_z_, point.z);
  }
}

BundleModel PlacedAtlas::model(const WantedBundle& wanted) const {
  FibreBatch fibres;
  for (const std::size_t part : wanted.parts) {
    for (std::size_t i = 0; i < evened_[part].size(); ++i) append_fibre(fibres, evened_[part].fibre(i));
  }
  // In the template's space, so that profiles run the same way however a head lies.
  BundleModel model{.axis = orient_fibres(fibres), .above_floor = floor_of(fibres)};
  model.whole = carried(std::move(fibres));
  model.telling = cut_to_brain(model.whole, Kept::telling);
  model.lengths_mm.resize(model.telling.fibres.size());
  for (std::size_t i = 0; i < model.lengths_mm.size(); ++i)
    model.lengths_mm[i] = fibre_length(model.telling.fibres.fibre(i), CpuBackend::reference);
  if (!model.lengths_mm.empty()) model.median_length_mm = median_of(model.lengths_mm);
  return model;
}

FibreBatch PlacedAtlas::carried(FibreBatch fibres) const {
  carry_points(to_scan_, fibres.points);
  return fibres;
}

CutFibres PlacedAtlas::cut_to_brain(const FibreBatch& fibres, Kept kept) const {
  const std::vector<std::uint8_t> inside = points_inside(brain_, fibres.points);
  CutFibres cut;
  cut.fibres.points.reserve(fibres.points.size());
  Resampler resampler;
  for (std::size_t i = 0; i < fibres.size(); ++i) {
    const auto flags = std::span(inside).subspan(fibres.offsets[i], fibres.fibre(i).size());
    const auto run = longest_run(flags);
    const auto first = static_cast<std::size_t>(run.data() - flags.data());
    const std::span<const Point> part = fibres.fibre(i).subspan(first, run.size());
    if (!resampler.measure(part)) continue;
    const auto steps = static_cast<double>(flags.size() - 1);
    const Stretch stretch{static_cast<double>(first) / steps,
                          static_cast<double>(first + run.size() - 1) / steps};
    const auto beyond_gap = static_cast<double>(std::ranges::count(flags, 1) - std::ssize(run));
    if (kept == Kept::telling &&
        (stretch.to - stretch.from < kLeastTellingShare || beyond_gap > kMostBeyondGap * steps))
      continue;
    append_fibre(cut.fibres, part);
    resampler.place(cut.shapes.emplace_back());
    cut.stretches.push_back(stretch);
  }
  return cut;
}

std::optional<HalfSpace> PlacedAtlas::floor_of(const FibreBatch& fibres) const {
  const double reach = 6 * template_scale_;
  Vec3 sum{};
  std::size_t leaving = 0;
  for (std::size_t i = 0; i < fibres.size(); ++i) {
    const std::span<const Point> fibre = fibres.fibre(i);
    for (const auto& [end, before] :
         {std::pair{fibre[0], fibre[2]}, {fibre.back(), fibre[fibre.size() - 3]}}) {
      const bool runs_down = normalised(to_vec3(end) - to_vec3(before))[2] < -0.5;
      if (end.z > floor_z_ + reach || !runs_down) continue;
      sum = sum + to_vec3(end);
      ++leaving;
    }
  }
  if (2 * leaving <= fibres.size()) return std::nullopt;
  const Vec3 exit = 1.0 / static_cast<double>(leaving) * sum;
  const Mat3 steps = to_scan_.to_fixed.jacobian(exit);
  const Vec3 up = normalised(cross(column(steps, 0), column(steps, 1)));
  return HalfSpace{up, dot(up, to_scan_.to_fixed(exit))};
}

}  // namespace tracta::mri

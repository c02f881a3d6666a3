#include "mri/bundles/search.hpp"

#include <algorithm>

#include "base/math/algebra.hpp"
#include "base/math/random.hpp"
#include "mri/bundles/steering.hpp"
#include "mri/tracts/batch_source.hpp"
#include "mri/tracts/resampler.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// Along each axis, in a human brain.
constexpr double kSeedJitterMm = 2;
/// Lower than for a whole brain: a thin bundle such as the cingulum has little FA in voxels of 3 mm, and the
/// fibres that stray into grey matter match no bundle.
constexpr double kBundleFaStop = 0.12;

/// In the points' order, so that successive fibres find the same voxels in the cache.
std::vector<Point> seeds_about(std::span<const Point> points, std::uint64_t count, double jitter_mm) {
  std::vector<Point> seeds(count);
  const double points_per_seed = static_cast<double>(points.size()) / static_cast<double>(count);
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const auto [x, y, z, along] = random_words(0, i);
    const Vec3 offset = 2.0 * Vec3{unit_interval(x), unit_interval(y), unit_interval(z)} - Vec3{1, 1, 1};
    const auto point =
        static_cast<std::size_t>((static_cast<double>(i) + unit_interval(along)) * points_per_seed);
    seeds[i] = to_point(to_vec3(points[point]) + jitter_mm * offset);
  }
  return seeds;
}

/// Cuts each fibre to its longest run on the bundle's course, and adds those that then match.
void add_matching(const FibreBatch& batch, const BundleModel& model, const Course& course,
                  const BundleMatcher& matcher, FoundFibres& found) {
  std::vector<std::uint8_t> flags = course.points_on_course(batch);
  if (const auto& above = model.above_floor) {
    for (std::size_t i = 0; i < flags.size(); ++i)
      flags[i] = dot(above->normal, to_vec3(batch.points[i])) < above->level ? 0 : flags[i];
  }
  Resampler resampler;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto run = longest_run(std::span(flags).subspan(batch.offsets[i], batch.fibre(i).size()));
    const auto fibre =
        std::span(batch.points).subspan(static_cast<std::size_t>(run.data() - flags.data()), run.size());
    if (!resampler.measure(fibre)) continue;
    Shape shape;
    resampler.place(shape);
    const auto match = matcher.match(shape, resampler.length());
    if (!match) continue;
    append_fibre(found.fibres, fibre);
    if (match->is_reversed) std::ranges::reverse(std::span(found.fibres.points).last(fibre.size()));
    found.stretches.push_back(model.telling.stretches[match->index]);
  }
}

}  // namespace

Execution silent_execution(const Host& host) {
  return {.device = std::string(device_name(host.backend)),
          .threads = host.threads,
          .cancel = host.execution.cancel};
}

BundleSearch::BundleSearch(const PlacedAtlas& atlas, const Image& field, const BundleOptions& options,
                           const Host& host)
    : atlas_(atlas), field_(as_float32(field)), options_(options), rivals_(atlas, host.backend) {
  if (options.algorithm != Algorithm::tensor)
    on_fods_.emplace(field_, std::make_shared<const Mask>(atlas.brain()), silent_execution(host));
}

FoundFibres BundleSearch::find(const WantedBundle& wanted, const BundleModel& model, const Host& host) const {
  const Mask& brain = atlas_.brain();
  const Course course(model.telling.fibres, brain.grid, atlas_.scale(), host);
  const BundleMatcher matcher(wanted, model, rivals_, atlas_.scale(), host.backend);
  FoundFibres found;
  const auto take = [&](const FibreBatch& batch) { add_matching(batch, model, course, matcher, found); };
  // No fibre of other lengths could match.
  const TrackOptions options{
      .seed_points = seeds_about(model.telling.fibres.points, options_.seeds, kSeedJitterMm * atlas_.scale()),
      .integrator = Integrator::rk2,
      .max_angle_deg = on_fods_ ? 0.0 : 45.0,
      .fa_stop = kBundleFaStop,
      .min_length_mm = matcher.least_length_mm(),
      .max_length_mm = 2 * std::ranges::max(model.lengths_mm) + norm(voxel_size(brain.grid)),
      .algorithm = options_.algorithm};
  const Execution execution = silent_execution(host);
  if (on_fods_) {
    on_fods_->track(FodTrackOptions(options), take, execution);
  } else {
    const SteeredField field = steer_tensors(field_, brain, course);
    Tracker(field.tensor, field.mask, execution).track(options, take, execution);
  }
  return found;
}

}  // namespace tracta::mri

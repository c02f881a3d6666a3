#include "mri/bundles/search.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/math/algebra.hpp"
#include "base/math/moments.hpp"
#include "base/math/random.hpp"
#include "mri/tracts/batch_source.hpp"
#include "mri/tracts/measures.hpp"
#include "mri/tracts/resampler.hpp"

namespace tracta::mri {
namespace {

std::variant<Tracker, FodTracker> tracker_for(const Image& field, const Mask& brain, Algorithm algorithm,
                                              const Host& host) {
  Execution on_host = host.execution;
  on_host.device = device_name(host.backend);
  auto mask = std::make_shared<const Mask>(brain);
  if (algorithm == Algorithm::tensor) return Tracker(field, std::move(mask), on_host);
  return FodTracker(field, std::move(mask), on_host);
}

std::vector<Shape> all_shapes(const PlacedAtlas& atlas) {
  std::vector<Shape> shapes;
  for (const CutFibres& bundle : atlas.bundles())
    shapes.insert(shapes.end(), bundle.shapes.begin(), bundle.shapes.end());
  return shapes;
}

std::vector<Point> seeds_about(std::span<const Point> points, std::uint64_t count, double jitter_mm) {
  std::vector<Point> seeds(count);
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const auto words = random_words(0, i);
    const Vec3 offset =
        2.0 * Vec3{unit_interval(words[0]), unit_interval(words[1]), unit_interval(words[2])} - Vec3{1, 1, 1};
    // In the points' order, so that successive fibres find the same voxels in the cache.
    const auto point =
        static_cast<std::size_t>((static_cast<double>(i) + unit_interval(words[3])) /
                                 static_cast<double>(count) * static_cast<double>(points.size()));
    seeds[i] = to_point(to_vec3(points[point]) + jitter_mm * offset);
  }
  return seeds;
}

std::span<const Point> part_within(std::span<const Point> fibre, const HalfSpace& space) {
  std::vector<std::uint8_t> flags;
  for (const Point& point : fibre) flags.push_back(dot(space.normal, to_vec3(point)) >= space.level ? 1 : 0);
  const auto run = longest_run(flags);
  return fibre.subspan(static_cast<std::size_t>(run.data() - flags.data()), run.size());
}

}  // namespace

BundleSearch::BundleSearch(const PlacedAtlas& atlas, const Image& field, const BundleOptions& options,
                           const Host& host)
    : atlas_(atlas),
      options_(options),
      backend_(host.backend),
      tracker_(tracker_for(field, atlas.brain(), options.algorithm, host)),
      shapes_(all_shapes(atlas), host.backend) {
  for (std::size_t index = 0; index < atlas.bundles().size(); ++index)
    bundle_of_shape_.insert(bundle_of_shape_.end(), atlas.bundles()[index].shapes.size(), index);
}

void BundleSearch::track(std::vector<Point> seeds, double longest_mm, double shortest_mm,
                         const FibreSink& sink, const Execution& execution) const {
  TrackOptions options{.seed_points = std::move(seeds),
                       .integrator = Integrator::rk2,
                       .step_mm = 0,
                       .max_angle_deg = 45,
                       .fa_stop = 0.15,
                       .min_length_mm = shortest_mm,
                       .max_length_mm = longest_mm,
                       .algorithm = options_.algorithm,
                       .cutoff = 0.1};
  if (const auto* tracker = std::get_if<Tracker>(&tracker_)) {
    tracker->track(options, sink, execution);
  } else {
    std::get<FodTracker>(tracker_).track(FodTrackOptions(options), sink, execution);
  }
}

FoundFibres BundleSearch::find(const WantedBundle& wanted, const BundleModel& model,
                               const Execution& execution) const {
  std::vector<Shape> own;
  std::vector<Stretch> stretches;
  FibreBatch telling;
  double shortest = INFINITY, longest = 0;
  for (std::size_t i = 0; i < model.cut.fibres.size(); ++i) {
    if (!model.cut.is_telling[i]) continue;
    own.push_back(model.cut.shapes[i]);
    stretches.push_back(model.cut.stretches[i]);
    append_fibre(telling, model.cut.fibres.fibre(i));
    const double length = fibre_length(model.cut.fibres.fibre(i), backend_);
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
  }
  const ShapeIndex index(own, backend_);
  const double scale = atlas_.scale();
  const auto tolerance = static_cast<float>(9 * scale);
  const float margin = 0.99;

  FoundFibres found;
  std::vector<Shape> shapes;
  Resampler resampler;
  const auto take = [&](const FibreBatch& batch) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const auto fibre = model.above_floor ? part_within(batch.fibre(i), *model.above_floor) : batch.fibre(i);
      if (!resampler.measure(fibre)) continue;
      Shape shape;
      resampler.place(shape);
      const auto match = index.nearest(shape, tolerance);
      if (!match) continue;
      const auto rival = shapes_.nearest(shape, margin * match->distance);
      if (rival && std::ranges::count(wanted.parts, bundle_of_shape_[rival->index]) == 0) continue;
      if (match->is_reversed) std::ranges::reverse(shape);
      append_fibre(found.fibres, fibre);
      if (match->is_reversed)
        std::reverse(found.fibres.points.end() - std::ssize(fibre), found.fibres.points.end());
      found.stretches.push_back(stretches[match->index]);
    }
  };
  track(seeds_about(telling.points, options_.seeds, 2 * scale), 1.5 * longest + 40 * scale, 0.6 * shortest,
        take, execution);
  return found;
}

}  // namespace tracta::mri

#include "mri/tracking/gradient_check.hpp"

#include <algorithm>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/algebra.hpp"
#include "mri/tracking/seeding.hpp"
#include "mri/tracking/trace_backends.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kCheckSeeds = 3000;
/// Fewer anisotropic voxels than this say nothing about bundles.
constexpr std::size_t kMinAnisotropicVoxels = 100;
constexpr double kSeedFa = 0.3;
constexpr double kStopFa = 0.2;
/// Between the unit vectors of steps 30° apart, squared.
constexpr double kCheckTurn = 0.268;
/// Each step is half a voxel, so that the check suits a mouse as well as a person.
constexpr std::uint32_t kCheckSteps = 100;

/// The table as given comes first.
std::vector<GradientVariant> all_variants(const Mat3& frame) {
  std::vector<GradientVariant> variants;
  std::array<std::size_t, 3> source{0, 1, 2};
  do {
    for (const std::size_t flipped : {3, 0, 1, 2}) {
      GradientVariant variant;
      Mat3 change{};
      for (std::size_t axis = 0; axis < 3; ++axis) {
        change[axis][source[axis]] = axis == flipped ? -1 : 1;
        variant.axes += std::string(axis > 0 ? " " : "") + (axis == flipped ? "-" : "") + "xyz"[source[axis]];
      }
      variant.world_change = frame * change * inverse(frame);
      variants.push_back(variant);
    }
  } while (std::ranges::next_permutation(source).found);
  return variants;
}

Seeder anisotropic_seeds(const Field& field) {
  Seeder seeder{.kind = Seeder::Kind::voxels, .grid = field.grid};
  for (std::size_t voxel = 0; voxel < field.grid.voxel_count(); ++voxel) {
    const float* const cell = field.cells.get() + voxel * field.cell_floats;
    const Vec3 diagonal{cell[0], cell[1], cell[2]};
    const Vec3 off{cell[3], cell[4], cell[5]};
    const double trace = diagonal[0] + diagonal[1] + diagonal[2];
    const double squares = dot(diagonal, diagonal) + 2 * dot(off, off);
    // FA² = (3·squares − trace²) / (2·squares). Past 1 it is noise.
    const double excess = 3 * squares - trace * trace;
    if (trace > 0 && excess > 2 * squares * kSeedFa * kSeedFa && excess < 2 * squares) {
      seeder.voxels.push_back(static_cast<std::uint32_t>(voxel));
    }
  }
  return seeder;
}

/// Turning every tensor one way is the same as turning the grid the other, so one field serves all variants.
double mean_length_mm(Field field, Seeder seeder, const Mat3& world_change, bool reference) {
  const double step = std::ranges::min(voxel_size(field.grid)) / 2;
  field.grid.voxel_to_world = Affine{inverse(world_change)} * field.grid.voxel_to_world;
  field.world_to_voxel = inverse(field.grid.voxel_to_world);
  seeder.grid = field.grid;
  std::vector<Point> seeds(kCheckSeeds);
  for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = seeder(i);

  const TrackRules rules{field,   nullptr,    Integrator::euler, step,
                         kStopFa, kCheckTurn, kCheckTurn,        kCheckSteps};
  Halves halves;
  reference ? trace_reference(rules, seeds, halves) : trace_simd(rules, seeds, halves);
  std::size_t steps = 0;
  for (const Halves::Half& half : halves.halves) steps += std::max(half.points, 1U) - 1;
  return step * static_cast<double>(steps) / kCheckSeeds;
}

}  // namespace

GradientCheck check_gradients(const Image& tensor, const Mat3& frame, const Execution& execution) {
  validate_image(tensor, 6, "a tensor image");
  const Field field = make_field(tensor, execution);
  const Seeder seeder = anisotropic_seeds(field);
  GradientCheck check{.ranking = all_variants(frame)};
  if (seeder.voxels.size() < kMinAnisotropicVoxels) return check;

  check.seeds = kCheckSeeds;
  auto& ranking = check.ranking;
  Progress progress(execution, "Checking gradients", ranking.size());
  parallel_for(thread_count(execution), ranking.size(), [&](std::size_t index, unsigned) {
    ranking[index].mean_length_mm =
        mean_length_mm(field, seeder, ranking[index].world_change, execution.device == "reference");
    progress.advance(1);
  });

  const std::string given_axes = ranking.front().axes;
  std::ranges::stable_sort(ranking, std::greater{}, &GradientVariant::mean_length_mm);
  check.chosen = check.given = static_cast<std::size_t>(
      std::ranges::find(ranking, given_axes, &GradientVariant::axes) - ranking.begin());
  const double longest = ranking[0].mean_length_mm;
  check.lead = ranking[1].mean_length_mm > 0 ? longest / ranking[1].mean_length_mm : 1;
  // Fibres of a few voxels are noise, however they rank.
  if (longest <= 4 * std::ranges::min(voxel_size(field.grid))) return check;
  if (longest >= kClearLead * ranking[check.given].mean_length_mm) check.chosen = 0;
  if (check.lead >= kClearLead)
    check.verdict = check.given == 0 ? GradientVerdict::right : GradientVerdict::wrong;
  return check;
}

std::vector<Gradient> with_variant(std::vector<Gradient> gradients, const GradientVariant& variant) {
  const Mat3& change = variant.world_change;
  for (Gradient& gradient : gradients) {
    gradient.direction = normalised(change * gradient.direction);
    gradient.cross_terms = change * gradient.cross_terms * transposed(change);
  }
  return gradients;
}

}  // namespace tracta::mri

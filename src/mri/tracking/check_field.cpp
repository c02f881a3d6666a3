#include "mri/tracking/check_field.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "base/core/arithmetic.hpp"
#include "base/math/algebra.hpp"
#include "base/math/symmetric3.hpp"
#include "mri/tracking/trace_backends.hpp"
#include "mri/volume/lattice.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr double kSeedFa = 0.3;
constexpr double kStopFa = 0.2;
/// Between the unit vectors of steps 30° apart, squared.
constexpr double kCheckTurn = 0.268;
/// The share of their anisotropy, squared, that eight tensors keep in their mean. Noise keeps an eighth.
constexpr double kLeastAgreement = 0.5;
/// Turning is measured near the seeds, so that all variants are compared in the same places.
constexpr std::size_t kTurningSteps = 4;
constexpr std::size_t kMostVoxelsAcross = 100;
constexpr std::size_t kMostCubesTried = 100'000;

/// Round the voxels whose first component is not zero, or one voxel where there is none.
Lattice filled_box(const Image& tensor) {
  const auto& size = tensor.grid.size;
  std::array<std::size_t, 3> first = size;
  std::array<std::size_t, 3> end{};
  std::vector<float> row(size[0]);
  const auto is_filled = [](float value) { return std::abs(value) > 0; };
  for (std::size_t index = 0; index < size[1] * size[2]; ++index) {
    read_samples(tensor, index * size[0], row);
    const auto begin = static_cast<std::size_t>(std::ranges::find_if(row, is_filled) - row.begin());
    if (begin == size[0]) continue;
    const auto past =
        static_cast<std::size_t>(row.rend() - std::find_if(row.rbegin(), row.rend(), is_filled));
    const std::size_t y = index % size[1];
    const std::size_t z = index / size[1];
    first = {std::min(first[0], begin), std::min(first[1], y), std::min(first[2], z)};
    end = {std::max(end[0], past), std::max(end[1], y + 1), z + 1};
  }
  if (end[0] == 0) return {.size = {1, 1, 1}};
  Lattice box{.first = first};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    box.stride[axis] = divided_upwards(end[axis] - first[axis], kMostVoxelsAcross);
    box.size[axis] = divided_upwards(end[axis] - first[axis], box.stride[axis]);
  }
  return box;
}

std::array<std::size_t, 8> corner_offsets(const Grid& grid) {
  const std::size_t row = grid.size[0];
  const std::size_t slice = row * grid.size[1];
  return {0, 1, row, row + 1, slice, slice + 1, slice + row, slice + row + 1};
}

std::vector<std::uint8_t> whole_cubes(const Field& field) {
  const std::size_t voxels = field.grid.voxel_count();
  std::vector<std::uint8_t> whole(voxels);
  for (std::size_t voxel = 0; voxel < voxels; ++voxel)
    whole[voxel] = field.cells[voxel * kTensorCellFloats] != 0 ? 1 : 0;
  std::size_t step = 1;
  for (const std::size_t size : field.grid.size) {
    const std::size_t inner = step * (size - 1);
    for (std::size_t start = 0; start < voxels; start += step * size) {
      std::uint8_t* const line = &whole[start];
      for (std::size_t i = 0; i < inner; ++i) line[i] &= line[i + step];
      std::fill_n(line + inner, step, 0);
    }
    step *= size;
  }
  return whole;
}

double sum_of_squares(const Tensor& t) {
  return t[0] * t[0] + t[1] * t[1] + t[2] * t[2] + 2 * (t[3] * t[3] + t[4] * t[4] + t[5] * t[5]);
}

/// The same of the tensor less its isotropic part. FA² is 3/2 of this over that.
double anisotropic_squares(const Tensor& t) {
  return sum_of_squares(t) - std::pow(t[0] + t[1] + t[2], 2) / 3;
}

/// Of the fibre at the middle of a cube, if it is fit for a seed.
std::optional<Vec3> seed_direction(const Field& field, std::size_t cube) {
  Tensor mean{};
  double own_squares = 0;
  for (const std::size_t offset : corner_offsets(field.grid)) {
    Tensor corner;
    std::copy_n(&field.cells[(cube + offset) * kTensorCellFloats], corner.size(), corner.begin());
    own_squares += anisotropic_squares(corner) / 8;
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += corner[i] / 8;
  }
  const double squares = anisotropic_squares(mean);
  const double fa = std::sqrt(1.5 * squares / sum_of_squares(mean));
  // An FA past 1 is noise.
  if (mean[0] + mean[1] + mean[2] > 0 && fa > kSeedFa && fa < 1 && squares > kLeastAgreement * own_squares)
    return eigen_system(mean).vectors[0];
  return std::nullopt;
}

/// Leaps of the golden ratio visit every place once, and spread evenly from the start.
std::size_t golden_leap(std::size_t places) {
  auto leap = static_cast<std::size_t>(static_cast<double>(places) / std::numbers::phi);
  while (std::gcd(leap, places) != 1) ++leap;
  return leap;
}

}  // namespace

CheckField::CheckField(const Image& tensor, const Execution& execution)
    : field_(make_field(sampled_on(filled_box(tensor), tensor), execution)),
      whole_cubes_(whole_cubes(field_)),
      leap_(golden_leap(whole_cubes_.size())) {}

double CheckField::step_mm() const { return std::ranges::min(voxel_size(field_.grid)) / 2; }

std::optional<CheckSeed> CheckField::next_seed() {
  constexpr std::size_t kBlocksAcross = 6;
  const std::size_t side =
      std::max<std::size_t>(divided_upwards(std::ranges::max(field_.grid.size), kBlocksAcross), 4);
  // Noise gives a seed now and then, which is not worth a search of the whole field.
  while (cubes_tried_ < whole_cubes_.size() &&
         whole_cubes_tried_ < std::min(kMostCubesTried, 4000 + 200 * seeds_found_)) {
    const std::size_t cube = cubes_tried_++ * leap_ % whole_cubes_.size();
    if (whole_cubes_[cube] == 0) continue;
    ++whole_cubes_tried_;
    const std::optional<Vec3> direction = seed_direction(field_, cube);
    if (!direction) continue;
    ++seeds_found_;
    const Vec3 corner = voxel_coordinates(field_.grid, cube);
    std::size_t block = 0;
    for (const double index : corner) block = block * kBlocksAcross + static_cast<std::size_t>(index) / side;
    return CheckSeed{corner + Vec3{0.5, 0.5, 0.5}, *direction, static_cast<std::uint8_t>(block)};
  }
  return std::nullopt;
}

bool CheckField::in_sight(const Vec3& voxel) const {
  std::size_t cube = 0;
  for (std::size_t axis = 3; axis-- > 0;) {
    const auto size = static_cast<int>(field_.grid.size[axis]);
    if (!(voxel[axis] >= 0 && voxel[axis] < size)) return false;
    cube = cube * field_.grid.size[axis] + static_cast<int>(voxel[axis]);
  }
  return whole_cubes_[cube] != 0;
}

void CheckField::trace(std::span<const CheckSeed> seeds, const Mat3& world_change, bool reference,
                       CheckFibres& fibres) const {
  // Turning every tensor one way is the same as turning the grid the other, so one field serves all variants.
  Field turned = field_;
  turned.grid.voxel_to_world = Affine{inverse(world_change) * field_.grid.voxel_to_world.linear};
  turned.world_to_voxel = inverse(turned.grid.voxel_to_world);
  std::vector<Point> starts;
  starts.reserve(seeds.size());
  for (const CheckSeed& seed : seeds) starts.push_back(to_point(turned.grid.voxel_to_world * seed.voxel));

  const TrackRules rules{turned,  nullptr,    Integrator::euler, step_mm(),
                         kStopFa, kCheckTurn, kCheckTurn,        kSurvivalSteps};
  Halves halves;
  reference ? trace_reference(rules, starts, halves) : trace_simd(rules, starts, halves);

  for (const Halves::Half& half : halves.halves) {
    const auto point = [&](std::size_t step) {
      return to_vec3(halves.points[half.first + step * halves.stride]);
    };
    std::size_t steps = 0;
    while (steps + 1 < half.points && in_sight(turned.world_to_voxel * point(steps + 1))) ++steps;
    // The step that failed would have gone about straight on. A first step stays in its seed's cube.
    const bool ended =
        steps + 1 >= half.points && steps < kSurvivalSteps &&
        (steps == 0 || in_sight(turned.world_to_voxel * (2.0 * point(steps) - point(steps - 1))));
    fibres.fates.push_back({static_cast<std::uint8_t>(steps), ended});
    for (std::size_t step = 2; step <= std::min(steps, kTurningSteps); ++step) {
      fibres.turning += norm(point(step) - 2.0 * point(step - 1) + point(step - 2)) / rules.step_mm;
      ++fibres.turns;
    }
  }
}

}  // namespace tracta::mri

#include "mri/registration/pose.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

/// The unknowns of the normal equations are the 3×4 entries of an affine step in voxels, and then the gain.
constexpr std::size_t kGainRow = 12;
constexpr std::size_t kResidualRow = 13;

Vec3 part_of(const PoseStep& step, std::size_t first) {
  return {step[first], step[first + 1], step[first + 2]};
}

Mat3 outer_product(const Vec3& a, const Vec3& b) { return {a[0] * b, a[1] * b, a[2] * b}; }

Affine about(const Vec3& centre, const Mat3& linear) { return {linear, centre - linear * centre}; }

}  // namespace

Vec3 rotation_vector(const Mat3& rotation) {
  const Mat3& r = rotation;
  const Vec3 twice_sine{r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]};
  return std::atan2(norm(twice_sine), r[0][0] + r[1][1] + r[2][2] - 1) * normalised(twice_sine);
}

Mat3 rotation_matrix(const Vec3& rotation_vector) {
  const double angle = norm(rotation_vector);
  const Vec3 axis = normalised(rotation_vector);
  Mat3 columns = kIdentity;
  for (Vec3& unit : columns)
    unit = std::cos(angle) * unit + std::sin(angle) * cross(axis, unit) +
           (1 - std::cos(angle)) * dot(axis, unit) * axis;
  return transposed(columns);
}

HeadFrame::HeadFrame(const Mask& brain) : grid_(brain.grid) {
  const SamplePoints points = points_in(brain, 2000);
  const auto share = 1 / static_cast<double>(points.size());
  for (std::size_t point = 0; point < points.size(); ++point)
    centre_ = centre_ + share * landmarks_.emplace_back(grid_.voxel_to_world * points[point]);
  for (const Vec3& landmark : landmarks_) radius_mm_ += share * dot(landmark - centre_, landmark - centre_);
  radius_mm_ = std::sqrt(radius_mm_);
}

Vec3 HeadFrame::phase_direction(std::size_t axis) const {
  return normalised(column(grid_.voxel_to_world.linear, axis));
}

Affine HeadFrame::in_voxels(const Pose& pose, std::size_t phase_axis) const {
  if (pose.rigid == Affine{} && pose.eddy == Vec3{}) return {};
  Mat3 shear = outer_product(phase_direction(phase_axis), pose.eddy);
  for (std::size_t axis = 0; axis < 3; ++axis) shear[axis][axis] += 1;
  return inverse(grid_.voxel_to_world) * (about(centre_, shear) * (pose.rigid * grid_.voxel_to_world));
}

Pose HeadFrame::stepped(const Pose& pose, const PoseStep& step) const {
  Affine change = about(centre_, rotation_matrix(part_of(step, kTurnPart)));
  change.offset = change.offset + part_of(step, 0);
  return {pose.rigid * change, pose.eddy + part_of(step, kEddyPart)};
}

double HeadFrame::millimetres_of(const PoseStep& step) const {
  return std::hypot(norm(part_of(step, 0)), 0.8 * radius_mm_ * norm(part_of(step, kTurnPart)),
                    0.6 * radius_mm_ * norm(part_of(step, kEddyPart)));
}

double HeadFrame::displacement(const Pose& pose, std::size_t phase_axis) const {
  const Vec3 direction = phase_direction(phase_axis);
  double sum = 0;
  for (const Vec3& landmark : landmarks_) {
    const Vec3 moved = pose.rigid * landmark;
    sum += norm(moved + dot(pose.eddy, moved - centre_) * direction - landmark);
  }
  return sum / static_cast<double>(landmarks_.size());
}

Matrix HeadFrame::normal_equations(const SamplePoints& points, const Mismatch& mismatch,
                                   CpuBackend backend) const {
  constexpr std::size_t kRun = 512;
  const Vec3 middle = inverse(grid_.voxel_to_world) * centre_;
  const auto mx = static_cast<float>(middle[0]), my = static_cast<float>(middle[1]),
             mz = static_cast<float>(middle[2]);
  // A cache line between the rows keeps them in different sets of the cache.
  alignas(64) float terms[kResidualRow + 1][kRun + 16];
  std::array<const float*, kResidualRow + 1> rows{};
  std::ranges::copy(terms, rows.begin());
  Matrix sum(rows.size(), rows.size());
  for (std::size_t first = 0; first < points.size(); first += kRun) {
    const std::size_t count = std::min(kRun, points.size() - first);
    const float *const x = &points.coordinates[0][first], *const y = &points.coordinates[1][first],
                       *const z = &points.coordinates[2][first];
    const float *const weight = &mismatch.weights[first], *const target = &mismatch.target[first],
                       *const residual = &mismatch.residuals[first];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const float* const slope = &mismatch.gradient[axis][first];
      auto* const own = &terms[4 * axis];
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) {
        const float weighted = weight[i] * slope[i];
        own[0][i] = weighted * (x[i] - mx);
        own[1][i] = weighted * (y[i] - my);
        own[2][i] = weighted * (z[i] - mz);
        own[3][i] = weighted;
      }
    }
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      terms[kGainRow][i] = weight[i] * target[i];
      terms[kResidualRow][i] = weight[i] * residual[i];
    }
    const Matrix products = row_products(rows, count, backend);
    std::ranges::transform(sum.values(), products.values(), sum.values().begin(), std::plus());
  }
  return sum;
}

StepSolution HeadFrame::solve(const Matrix& equations, std::optional<std::size_t> phase_axis) const {
  // Each parameter is in units that move the brain by about a millimetre.
  const std::size_t count = phase_axis ? PoseStep().size() : kEddyPart;
  const Mat3 &to_world = grid_.voxel_to_world.linear, to_voxels = inverse(to_world);
  Matrix basis(equations.rows(), count + 2);
  for (std::size_t parameter = 0; parameter < count; ++parameter) {
    const Vec3& unit = kIdentity[parameter % 3];
    Affine change{.linear = {}};
    if (parameter < kTurnPart) {
      change.offset = to_voxels * unit;
    } else if (parameter < kEddyPart) {
      change.linear =
          transposed({cross(unit, kIdentity[0]), cross(unit, kIdentity[1]), cross(unit, kIdentity[2])});
    } else {
      change.linear = outer_product(phase_direction(*phase_axis), unit);
    }
    change.linear = to_voxels * change.linear * to_world;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (std::size_t from = 0; from < 3; ++from)
        basis(4 * axis + from, parameter) = change.linear[axis][from] / radius_mm_;
      basis(4 * axis + 3, parameter) = change.offset[axis];
    }
  }
  basis(kGainRow, count) = basis(kResidualRow, count + 1) = 1;
  const Matrix reduced = transposed(basis) * equations * basis;

  // What the image cannot show, such as the turn of a ball, stays as it is.
  double damping = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) damping += 1e-4 * reduced(axis, axis);
  Matrix left(count + 1, count + 1), right(count + 1, 1);
  for (std::size_t row = 0; row <= count; ++row) {
    for (std::size_t other = 0; other <= count; ++other) left(row, other) = reduced(row, other);
    left(row, row) += row < count ? damping : 1e-30;
    right(row, 0) = reduced(row, count + 1);
  }
  const Matrix found = solved(left, right);
  StepSolution solution{.gain = found(count, 0), .decrease = (transposed(found) * right)(0, 0)};
  for (std::size_t parameter = 0; parameter < count; ++parameter)
    solution.step[parameter] = found(parameter, 0) / (parameter < kTurnPart ? 1 : radius_mm_);
  return std::isfinite(solution.decrease) ? solution : StepSolution{};
}

}  // namespace tracta::mri

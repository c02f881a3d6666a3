#include "mri/bundles/course.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "mri/volume/filters.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume/voxel_lookup.hpp"

namespace tracta::mri {
namespace {

constexpr double kCourseSigmaMm = 3;
/// A fibre that is stopped at the block's edge is then too far from the bundle to pass for one of it.
constexpr double kCourseMarginMm = 16;
/// A voxel has no guide where it has less than this share of what it would have if all the fibres ran through
/// it.
constexpr double kFaintestGuide = 0.001;
/// The mean squared cosine between a fibre and the directions near it: 0.15 is 67°.
constexpr float kLeastAgreement = 0.15F;

}  // namespace

Course::Course(const FibreBatch& fibres, const Grid& scan, double scale, const Host& host) : grid_(scan) {
  const Affine to_voxels = inverse(scan.voxel_to_world);
  Vec3 low = to_voxels * to_vec3(fibres.points.front()), high = low;
  for (const Point& point : fibres.points) {
    const Vec3 voxel = to_voxels * to_vec3(point);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], voxel[axis]);
      high[axis] = std::max(high[axis], voxel[axis]);
    }
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double margin = kCourseMarginMm * scale / voxel_size(scan)[axis],
                 last = static_cast<double>(scan.size[axis] - 1);
    low[axis] = std::clamp(std::floor(low[axis] - margin), 0.0, last);
    corner_[axis] = static_cast<std::size_t>(low[axis]);
    grid_.size[axis] =
        static_cast<std::size_t>(std::clamp(std::ceil(high[axis] + margin), 0.0, last) - low[axis]) + 1;
  }
  grid_.voxel_to_world.offset = scan.voxel_to_world * low;

  // Millimetres of fibre in each voxel, by direction.
  const std::size_t count = grid_.voxel_count();
  std::vector<float> sums(6 * count), smooth(6 * count);
  std::vector<std::int32_t> voxels(fibres.points.size());
  nearest_voxels(grid_, inverse(grid_.voxel_to_world), fibres.points, voxels.data());
  for (std::size_t fibre = 0; fibre < fibres.size(); ++fibre) {
    for (std::size_t i = fibres.offsets[fibre]; i + 1 < fibres.offsets[fibre + 1]; ++i) {
      const Vec3 step = to_vec3(fibres.points[i + 1]) - to_vec3(fibres.points[i]);
      if (voxels[i] == kNoVoxel || voxels[i + 1] == kNoVoxel || step == Vec3{}) continue;
      const Tensor dyad = dyad_of(step);
      const double half = 0.5 / norm(step);
      for (std::size_t part = 0; part < 6; ++part) {
        for (const std::int32_t voxel : {voxels[i], voxels[i + 1]})
          sums[part * count + voxel] += static_cast<float>(half * dyad[part]);
      }
    }
  }
  const double sigma = kCourseSigmaMm * scale;
  const Taps taps = gaussian_taps(grid_, sigma);
  for (std::size_t part = 0; part < 6; ++part)
    filter_volume(std::span(sums).subspan(part * count, count),
                  std::span(smooth).subspan(part * count, count), grid_.size, taps, host);

  // What one straight fibre leaves in the voxels that it runs through.
  const double of_one_fibre =
      std::abs(determinant(grid_.voxel_to_world.linear)) / (2 * std::numbers::pi * sigma * sigma);
  const auto faint = static_cast<float>(kFaintestGuide * of_one_fibre * static_cast<double>(fibres.size()));
  guides_.resize(count);
  for (std::size_t voxel = 0; voxel < count; ++voxel) {
    const float weight = smooth[voxel] + smooth[count + voxel] + smooth[2 * count + voxel];
    if (weight < faint) continue;
    for (std::size_t part = 0; part < 6; ++part) guides_[voxel][part] = smooth[part * count + voxel] / weight;
  }
}

std::vector<std::uint8_t> Course::points_on_course(const FibreBatch& fibres) const {
  std::vector<std::int32_t> voxels(fibres.points.size());
  nearest_voxels(grid_, inverse(grid_.voxel_to_world), fibres.points, voxels.data());
  std::vector<std::uint8_t> flags(voxels.size());
  for (std::size_t fibre = 0; fibre < fibres.size(); ++fibre) {
    const std::size_t first = fibres.offsets[fibre], end = fibres.offsets[fibre + 1];
    for (std::size_t i = first; i < end; ++i) {
      if (voxels[i] == kNoVoxel) continue;
      const Point &from = fibres.points[std::max(i, first + 1) - 1],
                  &to = fibres.points[std::min(i + 1, end - 1)];
      const float x = to.x - from.x, y = to.y - from.y, z = to.z - from.z;
      const auto& [xx, yy, zz, xy, xz, yz] = guides_[voxels[i]];
      const float along = xx * x * x + yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z);
      flags[i] = along >= kLeastAgreement * (xx + yy + zz) * (x * x + y * y + z * z) ? 1 : 0;
    }
  }
  return flags;
}

}  // namespace tracta::mri

#include "mri/preprocess/bias_field.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/preprocess/histogram_sharpening.hpp"
#include "mri/volume/brain_size.hpp"
#include "mri/volume/field_of_view.hpp"
#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

/// For a human brain.
constexpr double kKnotSpacingMm = 100;
constexpr int kBiasRounds = 1000;
constexpr std::size_t kLeastBiasPoints = 200;

/// For each output along one axis, the weight of each input.
using AxisMap = std::vector<std::vector<float>>;

std::vector<float> mapped_along(std::size_t axis, const AxisMap& map, std::span<const float> values,
                                Size& size, CpuBackend backend) {
  const std::size_t run = strides_of(size)[axis], inputs = size[axis],
                    blocks = values.size() / (run * inputs);
  size[axis] = map.size();
  std::vector<float> result(voxels_in(size));
  std::vector<const float*> rows(inputs);
  for (std::size_t block = 0; block < blocks; ++block) {
    const float* const from = &values[block * inputs * run];
    for (std::size_t input = 0; input < inputs; ++input) rows[input] = from + input * run;
    for (std::size_t output = 0; output < map.size(); ++output) {
      float* const to = &result[(block * map.size() + output) * run];
      if (run > 1) {
        combine_rows(rows, map[output], {to, run}, backend);
      } else {
        *to = std::inner_product(map[output].begin(), map[output].end(), from, 0.0F);
      }
    }
  }
  return result;
}

/// Cubic B-splines along one axis, placed as ANTs places them: the axis is padded to whole spans, and those
/// reach over the shrunken image while the field is fitted, and over the whole one when it is applied.
struct SplineAxis {
  SplineAxis(std::size_t voxels, double voxel_mm, double spacing_mm, std::size_t shrink, std::size_t first,
             std::size_t end) {
    const double length = static_cast<double>(voxels - 1) * voxel_mm;
    spans = static_cast<std::size_t>(std::clamp(std::ceil(length / spacing_mm), 1.0, 16.0));
    const auto padding = static_cast<std::size_t>(
        std::max(0L, std::lround((static_cast<double>(spans) * spacing_mm - length) / voxel_mm)));
    const std::size_t padded = voxels + padding, shrunken = std::max<std::size_t>(padded / shrink, 2);
    // The shrunken image is centred, but never starts before a multiple of `shrink` voxels from the first
    // real one.
    const std::size_t offset =
        std::max((padded - std::min(padded, shrink * (shrunken - 1))) / 2, padding / 2 % shrink);
    for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
      const std::size_t place = voxel + padding / 2;
      at_voxels.push_back(
          weights_at(static_cast<double>(place) / static_cast<double>(std::max<std::size_t>(padded - 1, 1))));
      if (voxel < first || voxel >= end || place < offset || (place - offset) % shrink != 0) continue;
      const std::size_t point = (place - offset) / shrink;
      points.push_back(voxel);
      at_points.push_back(weights_at(static_cast<double>(point) / static_cast<double>(shrunken - 1)));
    }
  }

  std::vector<float> weights_at(double share) const {
    const auto cube = [](double value) { return value > 0 ? value * value * value : 0; };
    std::vector<float> weights;
    for (std::size_t knot = 0; knot < spans + 3; ++knot) {
      const double distance = std::abs(share * static_cast<double>(spans) + 1 - static_cast<double>(knot));
      weights.push_back(static_cast<float>((cube(2 - distance) - 4 * cube(1 - distance)) / 6));
    }
    return weights;
  }

  /// From the points to the knots, by the weights to that power. Cubes are divided by each point's sum of
  /// squares.
  AxisMap gathering(int power) const {
    AxisMap map(spans + 3);
    for (const std::vector<float>& weights : at_points) {
      const float squares =
          power == 3 ? std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0F) : 1;
      for (std::size_t knot = 0; knot < map.size(); ++knot)
        map[knot].push_back(static_cast<float>(std::pow(weights[knot], power)) / squares);
    }
    return map;
  }

  std::size_t spans;
  /// The voxels of the shrunken image that lie among the brain's.
  std::vector<std::size_t> points;
  AxisMap at_points;
  AxisMap at_voxels;
};

class BiasFit {
 public:
  BiasFit(std::span<const float> image, const Mask& brain, std::size_t shrink, CpuBackend backend)
      : backend_(backend) {
    const VoxelBox box = bounding_box(brain);
    const Size& size = brain.grid.size;
    const double spacing_mm = kKnotSpacingMm * brain_scale(brain.grid, &brain);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      axes_.emplace_back(size[axis], voxel_size(brain.grid)[axis], spacing_mm, shrink, box.first[axis],
                         box.end[axis]);
      lattice_[axis] = axes_[axis].points.size();
      knots_[axis] = axes_[axis].spans + 3;
    }
    std::vector<double> values;
    std::size_t place = 0;
    for (const std::size_t z : axes_[2].points) {
      for (const std::size_t y : axes_[1].points) {
        for (const std::size_t x : axes_[0].points) {
          const std::size_t voxel = (z * size[1] + y) * size[0] + x;
          if (brain.inside[voxel] != 0 && image[voxel] > 0) {
            places_.push_back(place);
            values.push_back(image[voxel]);
          }
          ++place;
        }
      }
    }
    // One voxel near zero would squeeze all the others into a few bins.
    const double least = values.empty() ? 0 : 0.01 * median_of(values);
    for (const double value : values)
      logarithms_.push_back(static_cast<float>(std::log(std::max(value, least))));
  }

  bool has_enough_points() const { return places_.size() >= kLeastBiasPoints; }

  /// Each round adds the spline that approximates what the sharpening takes away (Lee, Wolberg and Shin, IEEE
  /// Trans Vis Comput Graph 3, 1997). Returns the logarithm of the field at every voxel.
  std::vector<float> run(const Execution& execution) const {
    std::vector<float> on_lattice(voxels_in(lattice_)), coefficients(voxels_in(knots_)), excess = logarithms_;
    for (const std::size_t place : places_) on_lattice[place] = 1;
    const std::vector<float> support =
        gathered(on_lattice, {axes_[0].gathering(2), axes_[1].gathering(2), axes_[2].gathering(2)});
    const std::array cubes{axes_[0].gathering(3), axes_[1].gathering(3), axes_[2].gathering(3)};
    HistogramSharpening sharpening(backend_);
    for (int round = 0; round < kBiasRounds; ++round) {
      throw_if_cancelled(execution);
      sharpening.keep_excess(excess);
      for (std::size_t point = 0; point < places_.size(); ++point) on_lattice[places_[point]] = excess[point];
      const std::vector<float> change = gathered(on_lattice, cubes);
      for (std::size_t knot = 0; knot < change.size(); ++knot)
        coefficients[knot] += support[knot] > 1e-30F ? change[knot] / support[knot] : 0;
      const std::vector<float> field = evaluated(coefficients, &SplineAxis::at_points);
      for (std::size_t point = 0; point < places_.size(); ++point)
        excess[point] = logarithms_[point] - field[places_[point]];
    }
    return evaluated(coefficients, &SplineAxis::at_voxels);
  }

 private:
  std::vector<float> gathered(std::vector<float> values, const std::array<AxisMap, 3>& maps) const {
    Size size = lattice_;
    for (std::size_t axis = 3; axis-- > 0;) values = mapped_along(axis, maps[axis], values, size, backend_);
    return values;
  }

  std::vector<float> evaluated(std::vector<float> values, AxisMap SplineAxis::* map) const {
    Size size = knots_;
    for (std::size_t axis = 0; axis < 3; ++axis)
      values = mapped_along(axis, axes_[axis].*map, values, size, backend_);
    return values;
  }

  CpuBackend backend_;
  std::vector<SplineAxis> axes_;
  Size lattice_{};
  Size knots_{};
  /// Of the lattice's points in the brain.
  std::vector<std::size_t> places_;
  std::vector<float> logarithms_;
};

}  // namespace

std::vector<float> bias_field(std::span<const float> image, const Mask& brain, const Host& host) {
  constexpr std::size_t kLeastVoxels = 10;
  const VoxelBox box = bounding_box(brain);
  if (std::min({box.length(0), box.length(1), box.length(2)}) < kLeastVoxels) return {};
  BiasFit fit(image, brain, 4, host.backend);
  // Every fourth voxel leaves too few of a scan whose voxels are large.
  if (!fit.has_enough_points()) fit = BiasFit(image, brain, 2, host.backend);
  if (!fit.has_enough_points()) return {};
  std::vector<float> field = fit.run(host.execution);
  float least = INFINITY, most = -INFINITY;
  for (std::size_t voxel = 0; voxel < field.size(); ++voxel) {
    if (brain.inside[voxel] == 0) continue;
    least = std::min(least, field[voxel]);
    most = std::max(most, field[voxel]);
  }
  const std::size_t area = brain.grid.size[0] * brain.grid.size[1];
  host.for_each(brain.grid.size[2], [&](std::size_t z, unsigned) {
    for (float& factor : std::span(field).subspan(z * area, area))
      factor = std::exp(std::clamp(factor, least, most) - most);
  });
  double before = 0, after = 0;
  for (std::size_t voxel = 0; voxel < field.size(); ++voxel) {
    if (brain.inside[voxel] == 0 || image[voxel] <= 0) continue;
    before += image[voxel];
    after += image[voxel] / field[voxel];
  }
  for (float& factor : field) factor *= static_cast<float>(after / before);
  return field;
}

}  // namespace tracta::mri

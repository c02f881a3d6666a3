// Reads a volume at the places to which a warp takes the voxels, or some points, of a reference on its grid.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mri/volume/field_of_view.hpp"

namespace tracta::mri {

/// The off-resonance at each voxel or point of the reference. Both are empty where there is none.
struct OffResonance {
  bool empty() const { return hertz.empty(); }

  std::vector<float> hertz;
  /// From one voxel to the next along the phase axis.
  std::vector<float> slope;
};

/// From the reference's voxel coordinates to the volume's. Values are multiplied by its Jacobian, since
/// signal that was spread out is dimmer.
struct Warp {
  Affine affine;
  /// The off-resonance adds a shift along this voxel axis.
  std::size_t phase_axis = 1;
  double voxels_per_hertz = 0;
};

/// Past its field of view a volume goes on as it is at the edge.
struct Source {
  std::span<const float> values;
  Size size;
  VoxelBox view;
  /// A place counts as seen if it lies no further than this outside the outermost voxel centres of the view,
  /// in voxels. It may be negative.
  Vec3 tolerance{};
  /// Where the values are those of every so many of the volume's voxels. The other members count the values.
  Vec3 spacing{1, 1, 1};
};

/// In voxel coordinates of the reference.
struct SamplePoints {
  /// Their number is a multiple of this, so that they fill whole vectors.
  static constexpr std::size_t kMultiple = 16;

  std::size_t size() const { return coordinates[0].size(); }
  void add(const Vec3& voxel) {
    for (std::size_t axis = 0; axis < 3; ++axis) coordinates[axis].push_back(static_cast<float>(voxel[axis]));
  }
  Vec3 operator[](std::size_t point) const {
    return {coordinates[0][point], coordinates[1][point], coordinates[2][point]};
  }

  std::array<std::vector<float>, 3> coordinates;
  OffResonance field;
};

/// At each point.
struct Sampled {
  std::vector<float> values;
  /// 1 or 0.
  std::vector<float> seen;
  /// Along the reference's voxel axes, without the stretch that the off-resonance adds.
  std::array<std::vector<float>, 3> gradient;
};

enum class Gradients : bool { without, with };

/// Trilinear.
void sample_at(const SamplePoints& points, const Source& source, const Warp& warp, Gradients gradients,
               CpuBackend backend, Sampled& sampled);

/// Repeats the last point up to a whole multiple, and reads `field`, which is of every voxel, at each.
void finish_points(SamplePoints& points, const OffResonance& field, const Size& size, CpuBackend backend);

/// About `count` points that are spread evenly through the mask, and lie anywhere within their voxels: at
/// voxel centres, interpolation would favour any shift, since that averages the noise.
SamplePoints points_in(const Mask& mask, std::size_t count);

/// Resamples by cubic B-splines. It keeps its memory from one volume to the next.
class Resampler {
 public:
  /// `to` may be the source's own values. A voxel outside the view becomes 0, and one whose place was not
  /// seen NaN.
  void operator()(const Source& source, const Warp& warp, const OffResonance& field, std::span<float> to,
                  const Host& host);

 private:
  std::vector<float> bordered_;
  std::vector<float> coefficients_;
};

}  // namespace tracta::mri

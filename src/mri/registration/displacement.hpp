// Displacement fields: three float32 volumes of RAS millimetres, which go on past their grid as at its edge.
#pragma once

#include <array>

#include "mri/registration/transform.hpp"
#include "mri/registration/warp.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

/// Where a mapping takes the voxels of a grid, a row at a time. For one thread.
class RowPlaces {
 public:
  /// The places are then multiplied by `after`.
  RowPlaces(const Mapping& mapping, const Grid& grid, const Affine& after, CpuBackend backend);

  /// With more after them, up to a whole multiple.
  const SamplePoints& operator()(std::size_t y, std::size_t z);

 private:
  void read_along_row(std::size_t y, std::size_t z);

  Image field_;
  std::size_t width_;
  Affine to_field_, to_places_;
  Mat3 after_;
  CpuBackend backend_;
  SamplePoints places_;
  std::array<Sampled, 3> shifts_;
  std::vector<float> line_;
};

/// Each vector times the matrix.
FloatImage times_matrix(const Mat3& matrix, const Image& vectors);

/// The whole of a mapping, its affine too, as a displacement of each voxel, which is multiplied by `axes`.
Image displacement_field(const Mapping& mapping, const Grid& grid, const Mat3& axes, const Host& host);

/// The mapping of such a field, whose samples it takes over. Past the grid it goes on with the affine that
/// fits the field best, which is not finite unless all of the field is.
Mapping mapping_of_field(const FloatImage& field, const Host& host);

/// The field on `grid` that undoes this one, which must not fold.
Image inverse_field(const Image& field, const Grid& grid, const Host& host);

}  // namespace tracta::mri

// Gradient tables in FSL's and MRtrix's files.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

struct GradientTable {
  std::vector<Gradient> gradients;
  /// The file that holds the directions.
  Path file;
  /// Takes the axes in which that file holds them to world axes.
  Mat3 frame = kIdentity;
  /// Of a bvec only: each vector's length, which may stand for part of its b.
  std::vector<double> vector_lengths;
};

/// Takes the axes of an FSL bvec for an image on this grid to world axes: the voxel axes, with the first
/// reversed where they are right-handed.
Mat3 fsl_frame(const Grid& grid);

/// The scan's "bval" or "bvec": the file of its name, or one that it inherits under BIDS, or FSL's `bvals` or
/// `bvecs` in its folder. Never one that could be another scan's.
std::optional<Path> gradient_file_beside(const Path& scan, std::string_view extension);

/// For a scan beside which one of FSL's two files is missing, or both.
Error missing_table_error(const Path& scan, bool has_bval, bool has_bvec);

/// The same rules for numbers in memory. `frame` takes the vectors to world axes.
GradientTable gradients_from_numbers(const Path& name, std::span<const double> b_values,
                                     std::vector<Vec3> vectors, const Mat3& frame, const ImageHeader& scan,
                                     const Execution& execution);

/// One for each of the scan's volumes.
std::vector<double> read_b_values(const Path& bval, const ImageHeader& scan);

GradientTable read_fsl_gradients(const Path& bval, const Path& bvec, const ImageHeader& scan,
                                 const Execution& execution);

/// Rows of `x y z b`, in world axes.
GradientTable read_mrtrix_gradients(const Path& table, const ImageHeader& scan, const Execution& execution);

/// Three rows, in FSL's convention for an image on this grid.
std::string format_fsl_bvec(const GradientTable& table, const Grid& grid);
std::string format_fsl_bval(std::span<const Gradient> gradients);

}  // namespace tracta::mri

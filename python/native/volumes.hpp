// Images and regions as Python names them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "mri/pipeline/inputs.hpp"
#include "mri/pipeline/scan_input.hpp"
#include "python/native/arrays.hpp"

namespace tracta::python {

/// An image file whose header is read, or a caller's array.
struct Volume {
  mri::ImageHeader header;
  /// Holds the samples that the header points to.
  VolumeArray array;
  /// What was said on opening it, for a report.
  std::vector<std::string> warnings;
};

struct GivenGradients {
  mri::GradientSource source(const mri::ImageHeader& scan, const Execution& execution) const;

  /// None means the scan's own table, one is MRtrix's, and two are FSL's.
  std::vector<Path> files;
  /// Where these are given, they are the table.
  std::vector<double> b_values;
  std::vector<Vec3> vectors;
  std::optional<std::string> axes;
};

struct GivenRegion {
  mri::RegionSource source;
  /// Holds the samples of an image.
  VolumeArray array;
};

/// `execution`, which also adds each new warning to `warnings`.
Execution noting_warnings(const Execution& execution, std::vector<std::string>& warnings);

std::vector<mri::RegionSource> sources_of(const std::vector<GivenRegion>& regions);

/// The top three rows of an affine.
using AffineRows = std::array<std::array<double, 4>, 3>;
AffineRows affine_rows(const Grid& grid);
Affine affine_of(const AffineRows& rows);

/// With axes x, y, z and, where there are several, volumes.
NewArray array_of(const Image& image, nb::dlpack::dtype type = nb::dtype<float>());

}  // namespace tracta::python

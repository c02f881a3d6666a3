// Finds a diffusion scan's gradient table, and loads both.
#pragma once

#include <optional>

#include "mri/pipeline/job.hpp"
#include "mri/volume_io/gradient_files.hpp"

namespace tracta::mri {

/// What is not named here comes from the scan's header, or from the files beside it.
struct GradientSource {
  std::optional<Path> bval;
  std::optional<Path> bvec;
  /// MRtrix's table.
  std::optional<Path> grad;
  /// A caller's own numbers.
  std::optional<GradientTable> table;
};

bool has_gradients(const ImageHeader& scan, const GradientSource& source);
/// Refuses a table that does not fit the scan.
GradientTable load_gradients(const ImageHeader& scan, const GradientSource& source, Job& job);

struct Scan {
  Dwi dwi() const { return {image, table.gradients, acquisition}; }

  /// Its path names the scan in messages.
  ImageHeader header;
  Image image;
  GradientTable table;
  Acquisition acquisition;
};

/// Warns of weighted volumes without a direction. Before it reads any sample, it refuses a table that cannot
/// determine a tensor within `max_b`, which is as in FitOptions.
Scan load_scan(const ImageHeader& header, const GradientSource& gradients, double max_b, Job& job);

}  // namespace tracta::mri

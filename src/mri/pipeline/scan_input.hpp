// Finds a diffusion scan's gradient table and sidecars, and loads them with it.
#pragma once

#include <optional>

#include "mri/pipeline/job.hpp"
#include "mri/pipeline/sidecar.hpp"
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
  /// Only what the image's header holds, until `load_acquisition`.
  Acquisition acquisition;
  /// The listed keys, from `load_acquisition`.
  Sidecar sidecar = Sidecar::object();
};

/// Warns of weighted volumes without a direction, and refuses b-values in other units.
void check_b_values(const GradientTable& table, const Execution& execution);
/// The same, and refuses a table that cannot determine a tensor within `max_b`.
void check_gradient_table(const GradientTable& table, double max_b, const Execution& execution);

/// Checks the table before it reads any sample. `max_b` is as in FitOptions.
Scan load_scan(const ImageHeader& header, const GradientSource& gradients, double max_b, Job& job);

/// Fills `acquisition` and `sidecar` from the header and the sidecars, and refuses any that make no sense.
/// A .mif has no sidecar, since a JSON file beside it may count in other axes.
void load_acquisition(Scan& scan, Job& job);
/// For work that can do without: leaves the scan as it is where they make no sense, and records no input.
void try_load_acquisition(Scan& scan);

/// With its acquisition, and with any gradient table, whether or not that determines a tensor.
Scan load_whole_scan(const ImageHeader& header, const GradientSource& gradients, Job& job);

}  // namespace tracta::mri

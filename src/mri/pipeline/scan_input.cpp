#include "mri/pipeline/scan_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/progress.hpp"
#include "mri/dti/design.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/pipeline/inputs.hpp"
#include "mri/volume_io/sidecar_file.hpp"

namespace tracta::mri {
namespace {

std::optional<Path> fsl_file(const std::optional<Path>& named, const ImageHeader& scan,
                             std::string_view extension) {
  return named || scan.dicom ? named : gradient_file_beside(scan.path, extension);
}

void check_b_units(const GradientTable& table) {
  // No scanner reaches this, and every table in SI units passes it.
  constexpr double kMaxPlausibleB = 1e7;
  if (const double b = std::ranges::max(table.gradients, {}, &Gradient::b).b; b > kMaxPlausibleB) {
    throw file_error(table.file, fmt::format("its table has b={:g}, which looks like s/m²", b),
                     "Give b in s/mm², a million times less");
  }
}

}  // namespace

void check_b_values(const GradientTable& table, const Execution& execution) {
  const std::vector<Gradient>& gradients = table.gradients;
  std::vector<std::size_t> dropped;
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    if (!is_informative(gradients[volume])) dropped.push_back(volume);
  }
  if (!dropped.empty()) {
    warn(execution,
         fmt::format("{}: dropped the volumes that have b above {} and a zero vector, counting from 0: {}. A "
                     "scanner's trace image looks like this; if they are unweighted, set their b to 0.",
                     table.file.string(), kMaxUnweightedB, fmt::join(dropped, ", ")));
  }
  check_b_units(table);
}

void check_gradient_table(const GradientTable& table, double max_b, const Execution& execution) {
  check_b_values(table, execution);
  if (const auto cause = why_undetermined(table.gradients, max_b)) {
    const bool limited = std::isfinite(max_b);
    throw file_error(table.file,
                     fmt::format("the gradient table cannot determine a tensor{}: {}",
                                 limited ? " within --bmax" : "", *cause),
                     limited ? "Raise --bmax" : "Check that it is this scan's table, with b in s/mm²");
  }
}

bool has_gradients(const ImageHeader& scan, const GradientSource& source) {
  return scan.gradients || source.table || source.grad || fsl_file(source.bval, scan, "bval") ||
         fsl_file(source.bvec, scan, "bvec");
}

GradientTable load_gradients(const ImageHeader& scan, const GradientSource& source, Job& job) {
  if (source.table) return *source.table;
  const bool names_fsl_files = source.bval || source.bvec;
  if (source.grad) {
    if (names_fsl_files) throw UsageError("give either --grad, or --bval and --bvec, not both.");
    job.protect(*source.grad);
    return read_mrtrix_gradients(*source.grad, scan, job.execution);
  }
  if (scan.gradients_error && !names_fsl_files) throw Error(*scan.gradients_error);
  if (scan.gradients && !names_fsl_files) return {*scan.gradients, scan.path, scan.measurement_frame};
  const std::optional<Path> bval = fsl_file(source.bval, scan, "bval");
  const std::optional<Path> bvec = fsl_file(source.bvec, scan, "bvec");
  if (!bval || !bvec) throw missing_table_error(scan.path, bval.has_value(), bvec.has_value());
  job.protect(*bval);
  job.protect(*bvec);
  return read_fsl_gradients(*bval, *bvec, scan, job.execution);
}

Scan load_scan(const ImageHeader& header, const GradientSource& gradients, double max_b, Job& job) {
  GradientTable table = load_gradients(header, gradients, job);
  check_gradient_table(table, max_b > 0 ? max_b : INFINITY, job.execution);
  return {header, load_image(header, job), std::move(table), header.acquisition};
}

void load_acquisition(Scan& scan, Job& job) {
  const ImageHeader& header = scan.header;
  if (header.phase_encodings_error) throw Error(*header.phase_encodings_error);
  Sidecar sidecar = Sidecar::object();
  if (!header.storage.files.empty() && header.format != kMifFormat) {
    for (const Path& file : sidecars_of(header.path)) {
      job.protect(file);
      sidecar.update(listed_keys(read_sidecar_keys(file), file));
    }
  }
  sidecar.update(listed_keys(header.keys, header.path));
  scan.acquisition = acquisition_of(sidecar, header);
  scan.sidecar = std::move(sidecar);
}

void try_load_acquisition(Scan& scan) {
  try {
    Job unrecorded;
    load_acquisition(scan, unrecorded);
  } catch (const Error&) {
    return;
  }
}

Scan load_whole_scan(const ImageHeader& header, const GradientSource& gradients, Job& job) {
  Scan scan{.header = header, .table = load_gradients(header, gradients, job)};
  check_b_units(scan.table);
  load_acquisition(scan, job);
  scan.image = load_image(header, job);
  return scan;
}

}  // namespace tracta::mri

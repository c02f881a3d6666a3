#include "mri/pipeline/scan_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/progress.hpp"
#include "mri/dti/design.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/pipeline/inputs.hpp"

namespace tracta::mri {
namespace {

std::optional<Path> fsl_file(const std::optional<Path>& named, const ImageHeader& scan,
                             std::string_view extension) {
  return named ? named : gradient_file_beside(scan.path, extension);
}

void check_gradient_table(const GradientTable& table, double max_b, const Execution& execution) {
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
  // No scanner reaches this, and every table in SI units passes it.
  constexpr double kMaxPlausibleB = 1e7;
  if (const double b = std::ranges::max(gradients, {}, &Gradient::b).b; b > kMaxPlausibleB) {
    throw file_error(table.file, fmt::format("its table has b={:g}, which looks like s/m²", b),
                     "Give b in s/mm², a million times less");
  }
  if (const auto cause = why_undetermined(gradients, max_b)) {
    const bool limited = std::isfinite(max_b);
    throw file_error(table.file,
                     fmt::format("the gradient table cannot determine a tensor{}: {}",
                                 limited ? " within --bmax" : "", *cause),
                     limited ? "Raise --bmax" : "Check that it is this scan's table, with b in s/mm²");
  }
}

}  // namespace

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
  check_gradient_table(table, max_b, job.execution);
  return {header, load_image(header, job), std::move(table)};
}

}  // namespace tracta::mri

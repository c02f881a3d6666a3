#include "mri/pipeline/scan_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/volume_io/image_formats.hpp"
#include "mri/volume_io/nrrd_gradients.hpp"

namespace tracta::mri {
namespace {

/// Takes from the header what its format cannot hold, and says so.
void fit_to_format(ImageHeader& header, const Path& file, bool has_side_files, const Execution& execution) {
  const std::string name = file.filename();
  const bool is_nrrd = has_suffix(file, "nrrd");
  std::vector<PhaseEncoding>& encodings = header.acquisition.phase_encodings;
  if (!encodings.empty() && !has_one_phase_encoding(header.acquisition) &&
      (!has_suffix(file, "mif mif.gz") || std::ranges::count(encodings, 0, &PhaseEncoding::sign) > 0)) {
    warn(execution, name +
                        ": the volumes differ in their phase encoding, which is left out. Only .mif holds "
                        "that, and only with every sign.");
    encodings.clear();
  }
  if (!is_nrrd && has_cross_terms(*header.gradients)) {
    warn(execution, name + ": only NRRD holds whole B-matrices, so each is cut down to its b and direction.");
  }
  if (!is_nrrd || std::ranges::all_of(*header.gradients, is_informative)) return;
  if (!has_side_files) {
    throw file_error(file, "NRRD would give b=0 to the scan's weighted volumes that have no direction",
                     "Write .nii.gz or .mif instead");
  }
  warn(execution, name +
                      ": NRRD cannot hold a weighted volume without a direction, so the gradient table is "
                      "only in the .bval and .bvec.");
  header.gradients.reset();
}

}  // namespace

ScanFiles::ScanFiles(Outputs& outputs, const Path& image, SideFiles side_files) {
  check_image_extension(image);
  image_ = &outputs.create(image);
  if (side_files == SideFiles::for_nifti && !has_suffix(image, "nii nii.gz")) return;
  bval_ = &outputs.create(without_gz(image).replace_extension(".bval"));
  bvec_ = &outputs.create(without_gz(image).replace_extension(".bvec"));
  json_ = &outputs.create(without_gz(image).replace_extension(".json"));
}

Summary ScanFiles::write(const Scan& scan, const Job& job) {
  validate_dwi(scan.dwi());
  const Path& file = image_->destination();
  const Image& image = scan.image;
  const std::vector<Gradient>& gradients = scan.table.gradients;
  if (const std::size_t count = scan.acquisition.phase_encodings.size(); count != 0 && count != image.volumes)
    throw UsageError("a scan needs one phase encoding for each volume, or none.");
  const Sidecar sidecar = with_acquisition(scan.sidecar, scan.acquisition, image.grid);
  ImageHeader header{.image = image,
                     .gradients = gradients,
                     .space = scan.header.space,
                     .acquisition = scan.acquisition,
                     .keys = as_header_keys(sidecar)};
  fit_to_format(header, file, json_ != nullptr, job.execution);
  job.timed("write", [&] {
    check_image_extension(file).write(*image_, header, job.execution);
    if (json_ == nullptr) return;
    bval_->write(format_fsl_bval(gradients));
    bvec_->write(format_fsl_bvec({gradients}, image.grid));
    json_->write(sidecar.dump(2) + "\n");
  });

  Summary summary{.lines = {fmt::format("Wrote {} of {} voxels to {}{}.", count_of(image.volumes, "volume"),
                                        fmt::join(image.grid.size, " x "), file.string(),
                                        json_ != nullptr ? ", with its .bval, .bvec and .json" : "")}};
  summary.figures["scan"] = {{"size", image.grid.size}, {"volumes", image.volumes}, {"sidecar", sidecar}};
  return summary;
}

}  // namespace tracta::mri

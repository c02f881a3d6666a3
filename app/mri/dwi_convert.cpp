#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "mri/pipeline/scan_files.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::app {
namespace {

void run_dwi_convert(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  mri::ScanFiles files(session.outputs(), arguments.text("-o"), mri::SideFiles::for_nifti);
  const mri::ImageHeader header = load_scan_header(arguments, "IN", job);
  tell(session, files.write(mri::load_whole_scan(header, gradient_source(arguments), job), job));
}

}  // namespace

Command dwi_convert_command() {
  return {
      "dwi convert", "Write a scan, from DICOM too, in another format with its gradients and phase encoding",
      "tracta dwi convert dicom -o dwi.nii.gz",
      Parameters{
          {.name = "IN", .help = scan_parameter().help, .required = true},
          {.name = "-o",
           .value = "OUT",
           .help = "The scan: " + mri::kImageExtensions + ". NIfTI gets a .bval, .bvec and .json beside it",
           .required = true}} +
          gradient_parameters(),
      run_dwi_convert};
}

}  // namespace tracta::app

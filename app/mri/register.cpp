#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/register_step.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::app {
namespace {

void run_register(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  const mri::RegisterSettings settings{{arguments.choice<mri::TransformType>("--type")},
                                       arguments.given("--keep-failed")};
  mri::TransformFiles files(session.outputs(), arguments.text("-o"), lower_case(arguments.text("--format")));
  const mri::ImageHeader moving = mri::load_header(arguments.text("MOVING"), job),
                         fixed = mri::load_header(arguments.text("FIXED"), job);
  const mri::RegisterStep step = mri::register_headers(moving, fixed, settings, job);
  tell(session, step.summary);
  tell(session, files.write(step, job));
}

}  // namespace

Command register_command() {
  return {"register",
          "Align one image of a head with another, of the same contrast or not, and write the transform",
          "tracta register fit/s0.nii.gz T1w.nii.gz -o to_t1 --type rigid",
          {{.name = "MOVING",
            .help = "The image to move. Of a diffusion scan, the mean b=0 volume is used",
            .required = true},
           {.name = "FIXED", .help = "The image to move it to", .required = true},
           {.name = "-o",
            .value = "DIR",
            .help = "The folder for moved, warp and inverse_warp",
            .required = true},
           {"--type",
            "T",
            "The kind of transform: warp is an affine one, then a smooth and invertible deformation",
            "warp",
            {mri::kTransformTypeNames.begin(), mri::kTransformTypeNames.end()}},
           {"--format", "F", "The images' format. With mif the two fields are NIfTI, for ITK",
            mri::image_suffixes().front(), mri::image_suffixes()},
           {.name = "--keep-failed", .help = "Write even a registration that has plainly failed"}},
          run_register};
}

}  // namespace tracta::app

#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"
#include "base/core/text.hpp"
#include "mri/dwi/phantom.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::app {
namespace {

void write_phantom(Session& session, const Dwi& phantom, const Path& folder) {
  Outputs& outputs = session.outputs();
  mri::write_image(outputs.create(folder / "dwi.nii.gz"), phantom.image, session.execution());
  outputs.create(folder / "dwi.bval").write(mri::format_fsl_bval(phantom.gradients));
  outputs.create(folder / "dwi.bvec").write(mri::format_fsl_bvec({phantom.gradients}, phantom.image.grid));
  const auto truth = mri::make_fibre_writer(outputs.create(folder / "truth.tck"));
  truth->write(mri::phantom_paths());
  truth->finish();
}

void run_demo(Session& session) {
  const Path folder = session.arguments().text("-o");
  mri::Job job = job_of(session);
  mri::ScanPipeline pipeline(scan_settings(session.arguments()), folder, job);
  const Dwi phantom = session.timed("phantom", [&] { return mri::make_phantom(session.execution()); });
  session.timed("phantom", [&] { write_phantom(session, phantom, folder); });
  const Path scan = folder / "dwi.nii.gz";
  session.say(fmt::format("Made {}, a phantom with curved bundles and a signal-to-noise ratio of {}.",
                          scan.string(), mri::kPhantomSignalToNoise));

  mri::PhantomPathErrors paths;
  const mri::ScanResult result = pipeline.run(
      {{.path = scan, .image = phantom.image},
       phantom.image,
       {phantom.gradients, folder / "dwi.bvec", mri::fsl_frame(phantom.image.grid)}},
      [&] { return provenance_of(session); }, [&](const FibreBatch& fibres) { paths.add(fibres); });
  tell(session, result.summary);
  const FitResult& fit = result.fit.fit;
  const mri::PhantomMapErrors maps = mri::phantom_map_errors(fit.maps.at(Map::fa), fit.maps.at(Map::v1));

  session.summary()["truth"] = {{"true_fa", maps.true_fa},
                                {"mean_fa", maps.mean_fa},
                                {"mean_direction_error_deg", maps.mean_direction_error_deg},
                                {"fibres_in_bundles", paths.fibres_in_bundles()},
                                {"mean_path_error_mm", paths.mean_distance_mm()}};
  session.say(fmt::format(
      "In the bundles FA is {:.3f} against a true {:.3f}, and directions are {:.1f}° off on average.",
      maps.mean_fa, maps.true_fa, maps.mean_direction_error_deg));
  session.say(fmt::format("{} of the {} fibres lie in a bundle, on average {:.2f} mm from their true paths.",
                          with_commas(paths.fibres_in_bundles()), with_commas(paths.fibres()),
                          paths.mean_distance_mm()));
}

}  // namespace

Command demo_command() {
  return {"demo", "Make a phantom scan, do on it what `dti run` does, and compare with the truth",
          "tracta demo -o tracta-demo",
          Parameters{{"-o", "DIR", "The folder for the phantom and the results", "tracta-demo"}} +
              scan_pipeline_parameters(),
          run_demo};
}

}  // namespace tracta::app

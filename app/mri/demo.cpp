#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"
#include "base/core/text.hpp"
#include "mri/atlas_io/atlas_folder.hpp"
#include "mri/dwi/nodding_scan.hpp"
#include "mri/dwi/phantom.hpp"
#include "mri/dwi/phantom_parts.hpp"
#include "mri/pipeline/demo_phantom.hpp"

namespace tracta::app {
namespace {

enum class DemoPipeline { dti, run, none };

void demo_tensors(Session& session, const Path& folder) {
  mri::Job job = job_of(session);
  mri::ScanPipeline pipeline(scan_settings(session.arguments()), folder, job);
  mri::Scan scan = session.timed("phantom", [&] {
    return mri::write_phantom(mri::make_phantom(job.execution), mri::phantom_paths(), folder, job);
  });
  session.say(fmt::format("Made {}, a phantom with curved bundles and a signal-to-noise ratio of {}.",
                          scan.header.path.string(), mri::kPhantomSignalToNoise));

  mri::PhantomPathErrors paths;
  const mri::ScanResult result = pipeline.run(
      std::move(scan),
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

void demo_named_tracts(Session& session, const Path& folder) {
  const mri::Job job = job_of(session);
  const std::uint64_t seed = track_settings(session.arguments()).options.rng_seed;
  session.outputs().claim_folder(folder);
  session.timed("phantom", [&] {
    mri::write_phantom(mri::make_nodding_scan(seed, job.execution), mri::true_head_fibres(), folder, job);
    mri::write_atlas(mri::make_phantom_atlas(job.execution), folder / "atlas", *job.outputs, job.execution);
  });
}

void run_demo(Session& session) {
  const Arguments& arguments = session.arguments();
  if (arguments.choice<DemoPipeline>("--pipeline") == DemoPipeline::dti) {
    demo_tensors(session, arguments.text("-o"));
  } else {
    demo_named_tracts(session, arguments.text("-o"));
  }
}

}  // namespace

Command demo_command() {
  return {"demo", "Make a phantom scan, do on it what `dti run` does, and compare with the truth",
          "tracta demo -o tracta-demo",
          Parameters{{"-o", "DIR", "The folder for the phantom and the results", "tracta-demo"},
 {"--pipeline", "P", "dti does what `dti run` does, on a still head. run goes to named tracts, on a nodding head with crossing bundles and an atlas of its own, and none only writes those two. They take only --seeds and --rng-seed of the options below", "dti", {"dti", "run", "none"}}} +
              scan_pipeline_parameters(),
          run_demo};
}

}  // namespace tracta::app

#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"
#include "base/core/text.hpp"
#include "mri/dwi/phantom.hpp"
#include "mri/dwi/phantom_parts.hpp"
#include "mri/pipeline/demo_phantom.hpp"
#include "mri/pipeline/demo_run.hpp"
#include "mri/pipeline/run_settings.hpp"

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
      std::move(scan), [&] { return provenance_of(session); },
      [&](const FibreBatch& fibres) { paths.add(fibres); });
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

void demo_nodding_head(Session& session, const Path& folder, bool runs) {
  const Arguments& arguments = session.arguments();
  for (const Parameter& parameter : scan_pipeline_parameters()) {
    const bool is_taken = parameter.name == "--rng-seed" || (parameter.name == "--seeds" && runs);
    if (!is_taken && arguments.given(parameter.name)) {
      throw UsageError(fmt::format("{} does not go with --pipeline {}. It serves --pipeline dti.",
                                   parameter.name, arguments.text("--pipeline")));
    }
  }
  mri::Job job = job_of(session);
  const std::uint64_t noise_seed = track_settings(arguments).options.rng_seed;
  if (!runs) return tell(session, mri::write_head_demo(folder, noise_seed, job));
  const std::uint64_t seeds =
      arguments.given("--seeds") ? arguments.integer("--seeds", 1, mri::kMostRunSeeds) : mri::kHeadDemoSeeds;
  tell(session, mri::run_head_demo(folder, noise_seed, seeds, job, [&] { return provenance_of(session); }));
}

void run_demo(Session& session) {
  const auto pipeline = session.arguments().choice<DemoPipeline>("--pipeline");
  const Path folder = session.arguments().text("-o");
  if (pipeline == DemoPipeline::dti) return demo_tensors(session, folder);
  demo_nodding_head(session, folder, pipeline == DemoPipeline::run);
}

}  // namespace

Command demo_command() {
  return {"demo", "Make a phantom scan, do on it what `dti run` or `run` does, and compare with the truth",
          "tracta demo --pipeline run -o tracta-demo",
          Parameters{{"-o", "DIR", "The folder for the phantom and the results", "tracta-demo"},
                     {"--pipeline",
                      "P",
                      "dti fits and tracks a still head. run finds the named tracts of a nodding head with "
                      "crossing bundles, by an atlas of its own, and none only writes that head and atlas. "
                      "Those two take only --rng-seed, for the noise, and run takes --seeds, by default " +
                          std::to_string(mri::kHeadDemoSeeds),
                      "dti",
                      {"dti", "run", "none"}}} +
              scan_pipeline_parameters(),
          run_demo};
}

}  // namespace tracta::app

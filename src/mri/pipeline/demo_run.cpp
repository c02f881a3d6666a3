#include "mri/pipeline/demo_run.hpp"

#include <fmt/core.h>

#include "base/core/result_folder.hpp"
#include "mri/atlas_io/atlas_folder.hpp"
#include "mri/dwi/nodding_scan.hpp"
#include "mri/dwi/phantom_parts.hpp"
#include "mri/pipeline/demo_phantom.hpp"
#include "mri/pipeline/demo_score.hpp"
#include "mri/pipeline/run_pipeline.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kDemoAtlasFolder = "atlas";

/// Even with --force: real bundles have the same names, and would give way to made-up ones.
void refuse_real_atlas(const Path& folder) {
  const Path atlas = folder / kDemoAtlasFolder;
  if (!holds_atlas(atlas) || (is_taken(folder / "truth.tck") && !is_taken(atlas / kRecordFile))) return;
  throw file_error(atlas, "it holds an atlas that is not the phantom's", "Choose another folder with -o");
}

/// With the folder claimed.
SeriesPair write_nodding_head(const Atlas& atlas, const Path& folder, std::uint64_t noise_seed,
                              const Job& job) {
  refuse_real_atlas(folder);
  write_atlas(atlas, folder / kDemoAtlasFolder, *job.outputs, job.execution);
  SeriesPair made{
      write_phantom(make_nodding_scan(noise_seed, job.execution), true_head_fibres(), folder, job)};
  made.summary.lines = {
      fmt::format(
          "Made {}, a nodding head with {} bundles, some of which cross, and a signal-to-noise ratio of {}.",
          made.scan.header.path.string(), atlas.bundles.size(), kPhantomSignalToNoise),
      fmt::format("Made {}, an atlas of them in another space.", (folder / kDemoAtlasFolder).string())};
  return made;
}

}  // namespace

Summary write_head_demo(const Path& folder, std::uint64_t noise_seed, Job& job) {
  job.outputs->claim_folder(folder);
  refuse_other_kind(folder, ResultKind::maps);
  return job.timed("phantom", [&] {
    return write_nodding_head(make_phantom_atlas(job.execution), folder, noise_seed, job).summary;
  });
}

Summary run_head_demo(const Path& folder, std::uint64_t noise_seed, std::uint64_t seeds, Job& job,
                      const std::function<Provenance()>& provenance) {
  const auto atlas =
      job.timed("phantom", [&] { return std::make_shared<const Atlas>(make_phantom_atlas(job.execution)); });
  // A plan that wants no atlas reads none, and then gets the phantom's.
  RunSettings settings;
  settings.skip("bundles,connectome");
  RunPlan plan(settings, job);
  plan.settings.finds_bundles = plan.settings.connects = true;
  plan.settings.seeds = seeds;
  plan.settings.clean.finds_reversed = false;
  plan.bundles = BundlePlan{.atlas = atlas, .wanted = choose_bundles(*atlas, {})};

  RunPipeline pipeline(plan, folder, job);
  RunResult result = pipeline.run(
      job.timed("phantom", [&] { return write_nodding_head(*atlas, folder, noise_seed, job); }), provenance);
  result.summary.add(job.timed("score", [&] {
    return score_against_head(result.fit.fit.maps.at(Map::fa), result.motion.value_or(MotionRecord{}),
                              *result.bundles.value().bundles);
  }));
  return result.summary;
}

}  // namespace tracta::mri

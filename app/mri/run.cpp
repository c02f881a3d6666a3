#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/mri/clean_options.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"
#include "base/core/progress.hpp"
#include "mri/pipeline/run_pipeline.hpp"
#include "mri/pipeline/study_layout.hpp"
#include "mri/pipeline/study_pipeline.hpp"

namespace tracta::app {
namespace {

mri::RunSettings run_settings(const Arguments& arguments) {
  mri::RunSettings settings{.clean = acquisition_settings(arguments),
                            .seeds = arguments.integer("--seeds", 1, mri::kMostRunSeeds),
                            .max_b = fit_settings(arguments).options.max_b,
                            .atlas = given_path(arguments, "--atlas"),
                            .bundles = arguments.texts("--bundles")};
  for (const std::string& list : arguments.texts("--skip")) settings.skip(list);
  return settings;
}

void refuse_options(const Arguments& arguments, std::initializer_list<const char*> options,
                    std::string_view reason) {
  for (const char* option : options) {
    if (arguments.given(option)) throw UsageError(fmt::format("{} {}", option, reason));
  }
}

void run_one_scan(Session& session, const mri::RunPlan& plan, mri::Job& job) {
  const Arguments& arguments = session.arguments();
  refuse_options(arguments, {"--subjects", "--memory"}, "serves a BIDS dataset, and this input is none.");
  mri::RunPipeline pipeline(plan, arguments.text("-o"), job);
  mri::SeriesPair series = mri::load_series_pair(arguments.text("INPUT"), given_series(arguments),
                                                 gradient_source(arguments), given_reverse(arguments), job);
  tell(session, pipeline.run(std::move(series), [&] { return provenance_of(session); }).summary);
  tell(session, plan.advice());
}

void run_dataset(Session& session, const mri::RunPlan& plan) {
  const Arguments& arguments = session.arguments();
  constexpr std::string_view kReason =
      "serves one scan. In a dataset each scan has its own, as BIDS names it.";
  refuse_options(arguments, {"--series", "--bval", "--bvec", "--grad"}, kReason);
  if (given_reverse(arguments)) refuse_options(arguments, {"--reverse"}, kReason);
  if (!mri::is_automatic_mask(plan.settings.clean.mask))
    refuse_options(arguments, {"--mask"}, "serves one scan.");
  const mri::StudySettings settings{
      arguments.texts("--subjects"),
      arguments.given("--memory") ? arguments.number("--memory", mri::kMemoryBounds) : 0,
      session.recorded_command(), arguments.given("--force")};
  const mri::StudyResult result =
      mri::run_study(arguments.text("INPUT"), arguments.text("-o"), plan, settings, session.execution());
  tell(session, result.summary);
  tell(session, plan.advice());
  session.finish();
  if (!result.failure.empty()) throw Error(result.failure);
}

void run_whole(Session& session) {
  mri::Job job = job_of(session);
  const mri::RunPlan plan(run_settings(session.arguments()), job);
  if (mri::is_study(session.arguments().text("INPUT"))) return run_dataset(session, plan);
  run_one_scan(session, plan, job);
}

}  // namespace

Command run_command() {
  Parameters parameters{
      {.name = "INPUT", .help = "A diffusion scan, a folder of DICOM, or a BIDS dataset", .required = true},
      {.name = "-o", .value = "DIR", .help = "The folder for the results", .required = true},
      {.name = "--skip",
       .value = "LIST",
       .help =
           "Leave out these of denoise,unring,distortion,motion,bias, and of clean,bundles,connectome,cohort",
       .repeats = true},
      {"--atlas", "DIR", "The atlas (default: the one that `tracta atlas install` wrote)"},
      {.name = "--bundles",
       .value = "NAME...",
       .help = "The bundles to look for, or all (default: the major ones)",
       .repeats = true},
      {.name = "--subjects",
       .value = "LABEL...",
       .help = "Run only these subjects of a dataset",
       .repeats = true},
      {"--seeds", "N", "For the fibres of the whole brain", std::to_string(mri::kRunSeeds)},
      {"--memory", "GIB",
       "What the scans that run at once may take together (default: four fifths of the memory allowed)"}};
  std::ranges::copy_if(fit_parameters(), std::back_inserter(parameters),
                       [](const Parameter& one) { return one.name == "--bmax"; });
  return {"run",
          "From a scan, a DICOM folder or a BIDS dataset to clean maps, fibres, named tracts and a verdict",
          "tracta run study -o results",
          parameters + acquisition_parameters() + gradient_parameters() + table_check_parameters(),
          run_whole};
}

}  // namespace tracta::app

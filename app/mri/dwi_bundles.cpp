#include "app/cli/option_parameters.hpp"
#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "mri/pipeline/bundle_folder.hpp"

namespace tracta::app {
namespace {

void run_dwi_bundles(Session& session) {
  const Arguments& arguments = session.arguments();
  const mri::BundleOptions options = options_of(mri::bundle_option_table(), arguments);
  mri::Job job = job_of(session);
  mri::BundlePlan plan =
      mri::plan_bundles(given_path(arguments, "--atlas"), arguments.texts("--bundles"), job);
  plan.options = options;
  const mri::AddedBundles added = mri::add_bundles(arguments.text("DIR"), plan, arguments.given("--force"),
                                                   session.recorded_command(), job);
  tell(session, added.summary);
  for (const Path& file : added.files) session.summary()["outputs"].push_back(file.string());
}

}  // namespace

Command dwi_bundles_command() {
  return {
      "dwi bundles", "Find named tracts with an atlas, and add them with their measures to a scan's results",
      "tracta dwi bundles results --bundles ArcuateFasciculusL ArcuateFasciculusR",
      Parameters{
          {.name = "DIR", .help = "A folder that `run` or `dti run` wrote for one scan", .required = true},
          {"--atlas", "DIR", "The atlas (default: the one that `tracta atlas install` wrote)"},
          {.name = "--bundles",
           .value = "NAME...",
           .help = "The bundles to look for, or all (default: the major ones)",
           .repeats = true}} +
          parameters_of(mri::bundle_option_table()),
      run_dwi_bundles};
}

}  // namespace tracta::app

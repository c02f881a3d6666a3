#include <fmt/core.h>

#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/cohort_step.hpp"

namespace tracta::app {
namespace {

void run_cohort(Session& session) {
  const Arguments& arguments = session.arguments();
  const std::vector<NamedValue> failures = named_values(session, "--failed", "'07=No scan was made'");
  const std::vector<std::string>& folders = arguments.texts("DIR");
  const Path output = arguments.text("-o");
  std::vector<mri::CohortScan> scans =
      mri::find_cohort_scans(std::vector<Path>(folders.begin(), folders.end()));
  for (const auto& [subject, message] : failures) mri::fail_cohort_subject(scans, subject, message);
  mri::Job job = job_of(session);
  const mri::CohortStep step =
      mri::write_cohort(std::move(scans), output, {.keep_unusable = arguments.given("--keep-unusable")}, job);
  tell(session, step.summary);
  session.finish();
  if (step.failed_scans > 0) {
    throw Error(fmt::format("the tables were written, but lack {} that failed. {} says why.",
                            count_of(step.failed_scans, "scan"), (output / "failures.csv").string()));
  }
}

}  // namespace

Command cohort_command() {
  return {
      .name = "cohort",
      .summary = "Join the results of many scans into tables, and report whom to exclude",
      .example = "tracta cohort site-a site-b -o study",
      .parameters =
          {
              {.name = "DIR",
               .help = "The results of a dataset, of a subject, or of one scan from `run`, `dti run` or `dwi "
                       "clean`",
               .required = true,
               .repeats = true},
              {.name = "-o",
               .value = "DIR",
               .help = "The folder for the tables and the report",
               .required = true},
              {"--keep-unusable", "", "Keep the unusable scans in bundles.csv and profiles.csv"},
              {.name = "--failed",
               .value = "SUBJECT=CAUSE",
               .help = "Count this subject as failed, whatever its folder holds",
               .repeats = true},
          },
      .run = run_cohort,
  };
}

}  // namespace tracta::app

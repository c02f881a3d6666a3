#include <fmt/core.h>

#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"

namespace tracta::app {
namespace {

std::string ranking_table(const mri::GradientCheck& check) {
  std::string text = "rank  axes      mean length (mm)\n";
  for (std::size_t rank = 0; rank < check.ranking.size(); ++rank) {
    text += fmt::format("{:4}  {:8}  {:6.1f}{}\n", rank + 1, check.ranking[rank].axes,
                        check.ranking[rank].mean_length_mm, rank == check.given ? "  as given" : "");
  }
  return text;
}

void run_dti_check(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  mri::FitSettings settings = fit_settings(arguments);
  settings.table_check = mri::TableCheck::rank;
  mri::Scan scan = load_scan(arguments, settings, job);
  mri::GradientTable table = scan.table;
  OutputFile* bvec = nullptr;
  OutputFile* bval = nullptr;
  if (arguments.given("-o")) {
    bvec = &session.outputs().create(arguments.text("-o"));
    // A table that did not come as FSL's files has no .bval to go with the new .bvec.
    if (table.vector_lengths.empty())
      bval = &session.outputs().create(Path(arguments.text("-o")).replace_extension(".bval"));
  }

  const mri::FitStep step = mri::fit_scan(std::move(scan), settings, job);
  tell(session, step.summary);
  const mri::GradientCheck& check = *step.check;
  if (!arguments.given("--json")) print(ranking_table(check) + mri::describe(check) + "\n");

  if (bvec == nullptr) return;
  if (check.verdict == mri::GradientVerdict::unclear && check.chosen != check.given) {
    warn(session.execution(),
         "the table that is written is not the one given, but no clear winner either. Look at the fibres "
         "before you use it.");
  }
  table.gradients = mri::with_variant(table.gradients, check.ranking[check.chosen]);
  bvec->write(mri::format_fsl_bvec(table, step.scan.image.grid));
  if (bval != nullptr) bval->write(mri::format_fsl_bval(table.gradients));
  session.say(fmt::format("Wrote the table with its axes as '{}' to {}{}.", check.ranking[check.chosen].axes,
                          bvec->destination().string(),
                          bval != nullptr ? " and " + bval->destination().string() : ""));
}

}  // namespace

Command dti_check_command() {
  return {"dti check", "Find a flipped or swapped gradient table, by the length of its fibres",
          "tracta dti check dwi.nii.gz -o fixed.bvec",
          Parameters{scan_parameter(), {"-o", "FIXED.bvec", "Write the best table, in FSL's convention"}} +
              fit_parameters() + gradient_parameters(),
          run_dti_check};
}

}  // namespace tracta::app

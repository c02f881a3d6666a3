#include <fmt/core.h>

#include <algorithm>

#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"

namespace tracta::app {
namespace {

std::string ranking_table(const mri::GradientCheck& check) {
  std::size_t width = 8;
  for (const mri::GradientVariant& variant : check.ranking) width = std::max(width, variant.axes.size());
  std::string text = fmt::format("rank  {:{}}  mean length (mm)\n", "axes", width);
  for (std::size_t rank = 0; rank < check.ranking.size(); ++rank) {
    text += fmt::format("{:4}  {:{}}  {:6.2f}{}\n", rank + 1, check.ranking[rank].axes, width,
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
    if (table.vector_lengths.empty()) {
      if (is_stream(arguments.text("-o")))
        throw UsageError("this table needs a .bval beside its .bvec. Name a file with -o.");
      bval = &session.outputs().create(Path(arguments.text("-o")).replace_extension(".bval"));
    }
  }

  const mri::FitStep step = mri::fit_scan(std::move(scan), settings, job);
  tell(session, step.summary);
  const mri::GradientCheck& check = *step.check;
  const bool prints_table = bvec != nullptr && is_standard_output(arguments.text("-o"));
  if (!arguments.given("--json") && !prints_table) print(ranking_table(check) + mri::describe(check) + "\n");

  if (bvec == nullptr) return;
  mri::refuse_unmendable_table(step);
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
          Parameters{
              scan_parameter(),
              {"-o", "FIXED.bvec", "Write the table, mended if it is clearly wrong, in FSL's convention"}} +
              fit_parameters() + gradient_parameters(),
          run_dti_check};
}

}  // namespace tracta::app

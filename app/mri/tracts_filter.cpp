#include <fmt/core.h>

#include "app/cli/option_parameters.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/inputs.hpp"
#include "mri/tract_io/weights_file.hpp"

namespace tracta::app {
namespace {

void run_tracts_filter(Session& session) {
  mri::SelectionOptions options = options_of(mri::selection_option_table(), session.arguments());
  if (session.arguments().given("--weights") != session.arguments().given("--weights-out"))
    throw UsageError(
        "give --weights and --weights-out together: the weights of IN, and a file for those that are kept.");
  std::optional<mri::CarriedWeights> weights;
  if (const auto given = given_weights(session))
    weights = {std::move(*given), session.arguments().text("IN")};
  OutputFile& output = create_fibre_output(session);
  OutputFile* const kept_weights = weights ? &create_weights_output(session, "--weights-out") : nullptr;
  mri::Job job = job_of(session);
  options.include = mri::load_regions(region_sources(session.arguments(), "--include"), "--include", job);
  options.exclude = mri::load_regions(region_sources(session.arguments(), "--exclude"), "--exclude", job);
  const mri::FibreSelection selection(options, session.execution());
  copy_fibres(session, output, &selection, weights ? &*weights : nullptr);
  if (weights) mri::write_weights(*kept_weights, weights->kept, weights->kept_notes);
  mri::refuse_unplaced_image(job, selection.extent());
}

}  // namespace

Command tracts_filter_command() {
  const Parameters criteria{
      {.name = "--include",
       .value = "REGION",
       .help = fmt::format("Keep only fibres that touch it: {}", mri::kRegionForms),
       .repeats = true},
      {.name = "--exclude", .value = "REGION", .help = "Drop fibres that touch it", .repeats = true},
  };
  return {
      .name = "tracts filter",
      .summary = "Keep the fibres that pass through regions, or are of some length",
      .example = "tracta tracts filter tracks.tck -o bundle.tck --include 0,15,20,6 --exclude plane:z=-10",
      .parameters = fibre_input_parameters(false) + fibre_output_parameters() + criteria +
                    parameters_of(mri::selection_option_table()) +
                    Parameters{weights_parameter(),
                               {"--weights-out", "FILE", "The weights of the fibres that are kept"}},
      .run = run_tracts_filter,
  };
}

}  // namespace tracta::app

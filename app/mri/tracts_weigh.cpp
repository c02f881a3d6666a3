#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/inputs.hpp"
#include "mri/pipeline/connectome_step.hpp"
#include "mri/tract_io/weights_file.hpp"

namespace tracta::app {
namespace {

void run_tracts_weigh(Session& session) {
  const std::string input = session.arguments().text("IN");
  mri::Job job = job_of(session);
  const mri::ImageHeader fod = mri::load_header(session.arguments().text("--fod"), job);
  const FibreSource source = fibre_source(session, input, "Measuring");
  OutputFile& output = create_weights_output(session, "-o");

  mri::WeightNotes notes;
  const auto noting = [&](FibreBatch& batch) {
    const bool has_more = source(batch);
    notes.note_lengths(batch);
    return has_more;
  };
  const Weighting weighting = mri::run_weighing(noting, input, fod, job);
  notes.mu = weighting.mu;
  session.timed("write", [&] { mri::write_weights(output, weighting.weights, notes); });
  tell(session, mri::weighing_summary(weighting));
}

}  // namespace

Command tracts_weigh_command() {
  return {
      .name = "tracts weigh",
      .summary = "Weigh a whole brain's fibres so that they match the FODs' fibre density (SIFT2)",
      .example = "tracta tracts weigh tracks.tck --fod fods/fod.nii.gz -o weights.txt",
      .parameters = fibre_input_parameters(false) +
                    Parameters{
                        {.name = "--fod",
                         .value = "FOD",
                         .help = "The white matter's FODs, from `dwi fod` or MRtrix3",
                         .required = true},
                        {.name = "-o",
                         .value = "WEIGHTS.txt",
                         .help = "The text file to write, with a number for each fibre",
                         .required = true},
                    },
      .run = run_tracts_weigh,
  };
}

}  // namespace tracta::app

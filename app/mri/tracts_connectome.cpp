#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/inputs.hpp"
#include "base/plot/png.hpp"
#include "mri/pipeline/connectome_step.hpp"
#include "mri/report/connectome_plot.hpp"
#include "mri/tract_io/connectome_file.hpp"

namespace tracta::app {
namespace {

void run_tracts_connectome(Session& session) {
  const std::string input = session.arguments().text("IN");
  mri::Job job = job_of(session);
  const mri::ImageHeader labels = mri::load_header(session.arguments().text("--labels"), job);
  const auto weights = given_weights(session);
  const FibreSource source =
      mri::with_weights(fibre_source(session, input, "Connecting"), weights.get(), input);
  const Path destination = session.arguments().text("-o");
  OutputFile& output =
      is_standard_output(destination) ? session.outputs().create(destination) : *create_table_file(session);
  OutputFile* const picture = create_plot(session);

  const Connectome connectome = mri::run_connectome(source, labels, job);
  session.timed("write", [&] {
    mri::write_connectome(output, connectome, session.execution());
    if (picture != nullptr)
      picture->write(
          plot::encode_png(mri::draw_connectome(connectome, weights ? "Sum of weights" : "Fibres")));
  });
  tell(session, mri::connectome_summary(connectome));
}

}  // namespace

Command tracts_connectome_command() {
  return {
      .name = "tracts connectome",
      .summary = "Count the fibres, or sum their weights, between each pair of labelled regions",
      .example =
          "tracta tracts connectome tracks.tck --labels labels.nii.gz --weights weights.txt -o "
          "connectome.csv",
      .parameters =
          fibre_input_parameters(false) +
          Parameters{
              {.name = "--labels",
               .value = "IMAGE",
               .help = "Regions numbered from 1, in the fibres' space. An end takes the nearest within 4 mm",
               .required = true},
              weights_parameter(),
              {.name = "-o",
               .value = "OUT.csv",
               .help = "The symmetric matrix to write, without a header; its first row is that of label 1",
               .required = true},
              {"--plot", "OUT.png", "Also draw the matrix"},
          },
      .run = run_tracts_connectome,
  };
}

}  // namespace tracta::app

#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/clean_pipeline.hpp"
#include "mri/pipeline/reversed_series.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::app {
namespace {

mri::CleanSettings clean_settings(const Arguments& arguments) {
  const auto given = [&](std::string_view name) {
    return arguments.given(name) ? std::optional(arguments.text(name)) : std::nullopt;
  };
  return {mri::StepChoice(given("--only"), given("--skip")),
          given("--phase-encode"),
          arguments.given("--readout") ? std::optional(arguments.number("--readout", mri::kReadoutBounds))
                                       : std::nullopt,
          arguments.given("--slice-axis") ? std::optional(arguments.choice<std::size_t>("--slice-axis"))
                                          : std::nullopt,
          !arguments.given("--reverse"),
          {arguments.text("--mask")},
          table_check(arguments)};
}

void run_dwi_clean(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  mri::CleanPipeline pipeline(clean_settings(arguments), arguments.text("-o"),
                              lower_case(arguments.text("--format")), job);
  mri::Scan scan =
      mri::load_whole_scan(load_scan_header(arguments, "DWI", job), gradient_source(arguments), job);
  std::optional<mri::Scan> reversed;
  if (arguments.given("--reverse") && lower_case(arguments.text("--reverse")) != "none")
    reversed = mri::load_reversed_series(arguments.text("--reverse"), scan, job);
  tell(session,
       pipeline.run(std::move(scan), std::move(reversed), [&] { return provenance_of(session); }).summary);
}

}  // namespace

Command dwi_clean_command() {
  return {
      "dwi clean",
      "Remove noise, ringing, distortion, motion, eddy currents, dropout and bias, and judge the scan",
      "tracta dwi clean dicom -o clean",
      Parameters{
          scan_parameter(),
          {.name = "-o", .value = "DIR", .help = "The folder for the cleaned scan", .required = true},
          {"--only", "LIST", "Do only these of denoise,unring,distortion,motion,bias, and give no verdict"},
          {"--skip", "LIST", "Do all but these"},
          {"--reverse", "IMAGE",
           "b=0 volumes or a whole series of the opposite phase encoding, or none (default: the one that "
           "belongs to the scan)"},
          {"--phase-encode", "DIRECTION", "The scan's, such as j- or AP (default: its sidecar's)"},
          {"--readout", "SECONDS", "The total readout time (default: the sidecar's)"},
          {"--slice-axis",
           "AXIS",
           "The voxel axis across the acquired slices (default: the sidecar's, or else k)",
           "",
           {"i", "j", "k"}},
          {"--mask", "auto|FILE", "The brain in the first b=0 volume; every voxel is cleaned whatever it is",
           "auto"},
          {"--format", "F", "The images' format", mri::image_suffixes().front(), mri::image_suffixes()}} +
          gradient_parameters() + table_check_parameters(),
      run_dwi_clean};
}

}  // namespace tracta::app

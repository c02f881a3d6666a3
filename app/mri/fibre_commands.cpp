#include "app/mri/fibre_commands.hpp"

#include <fmt/format.h>

#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/tract_io/fibre_copy.hpp"

namespace tracta::app {

Parameter fibre_input_parameter(bool repeats) {
  return {.name = "IN",
          .help = fmt::format("Fibres: {}", mri::kFibreExtensions),
          .required = true,
          .repeats = repeats};
}

Parameters fibre_output_parameters() {
  return {
      {.name = "-o",
       .value = "OUT",
       .help = fmt::format("The file to write: {}", mri::kFibreExtensions),
       .required = true},
      {"--reference", "IMAGE", "The image whose grid a .trk or .trx output records (default: the input's)"},
      {"--vtk-version", "V", "Of a .vtk output; MRtrix3 reads only 4.2", "4.2", {"4.2", "5.1"}},
  };
}

std::unique_ptr<mri::FibreReader> open_fibre_input(Session& session, const Path& path) {
  session.outputs().protect(path);
  return mri::open_fibres(path, session.execution());
}

mri::FibreSource fibre_source(Session& session, const Path& path, std::string_view stage) {
  const std::shared_ptr<mri::FibreReader> reader = open_fibre_input(session, path);
  const auto progress =
      std::make_shared<Progress>(session.execution(), stage, reader->header().count.value_or(0));
  return [reader, progress](FibreBatch& batch) {
    const bool more = reader->read(batch);
    progress->advance(batch.size());
    return more;
  };
}

OutputFile& create_fibre_output(Session& session) {
  mri::check_fibre_extension(session.arguments().text("-o"));
  for (const std::string& input : session.arguments().texts("IN")) session.outputs().protect(input);
  return session.outputs().create(session.arguments().text("-o"));
}

void copy_fibres(Session& session, OutputFile& output, const mri::FibreSelection* selection) {
  const Arguments& arguments = session.arguments();
  const Execution& execution = session.execution();
  const std::vector<std::string>& inputs = arguments.texts("IN");
  choose_cpu_backend(execution);

  // Only one input is open at a time while copying, so there may be thousands.
  std::unique_ptr<mri::FibreReader> reader = open_fibre_input(session, inputs[0]);
  mri::FibreHeader header = reader->header();
  std::optional<std::uint64_t> total = header.count;
  for (const std::string& input : std::span(inputs).subspan(1)) {
    const mri::FibreHeader next = open_fibre_input(session, input)->header();
    mri::merge_header(header, next, execution);
    total = total && next.count ? std::optional(*total + *next.count) : std::nullopt;
  }
  if (arguments.given("--reference"))
    header.grid = load_header(session, arguments.text("--reference")).image.grid;
  header.vtk_5_1 = arguments.text("--vtk-version") == "5.1";

  const std::unique_ptr<mri::FibreWriter> writer = mri::make_fibre_writer(output, header, execution);
  Progress progress(execution, selection != nullptr ? "Filtering" : "Copying", total.value_or(0));
  std::uint64_t fibres_read = 0;
  for (const std::string& input : inputs) {
    if (!reader) reader = open_fibre_input(session, input);
    mri::warn_of_unread(input, reader->header(), execution);
    fibres_read +=
        mri::copy_file(*reader, *writer, header.fields, selection, progress, thread_count(execution));
    reader.reset();
  }
  writer->finish();

  session.summary().update(
      {{"fibres_read", fibres_read}, {"fibres", writer->fibres()}, {"points", writer->points()}});
  const std::string written = selection != nullptr
                                  ? with_commas(writer->fibres()) + " of " + count_of(fibres_read, "fibre")
                                  : count_of(writer->fibres(), "fibre");
  session.say(fmt::format("Wrote {}, with {}, to {}.", written, count_of(writer->points(), "point"),
                          output.destination().string()));
  if (writer->fibres() == 0 && fibres_read > 0) {
    warn(execution, "no fibre was kept. Check the lengths, and that the regions lie where the fibres do.");
  }
}

}  // namespace tracta::app

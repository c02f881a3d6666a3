#include "app/mri/fibre_commands.hpp"

#include <fmt/format.h>

#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/connectome_step.hpp"
#include "mri/tract_io/fibre_properties.hpp"

namespace tracta::app {
namespace {

/// `first` is the reader of the first input, if that is still open.
void write_joined(Session& session, OutputFile& output, std::span<const Path> inputs,
                  std::unique_ptr<mri::FibreReader> first, mri::FibreHeader header, std::uint64_t total,
                  const mri::FibreSelection* selection, mri::CarriedWeights* weights = nullptr) {
  const Arguments& arguments = session.arguments();
  const Execution& execution = session.execution();
  choose_cpu_backend(execution);
  if (arguments.given("--reference"))
    header.grid = load_header(session, arguments.text("--reference")).image.grid;
  header.vtk_5_1 = arguments.text("--vtk-version") == "5.1";

  const std::unique_ptr<mri::FibreWriter> writer = mri::make_fibre_writer(output, header, execution);
  Progress progress(execution, selection != nullptr ? "Filtering" : "Copying", total);
  std::uint64_t fibres_read = 0;
  // Only one input is open at a time, so there may be thousands.
  std::unique_ptr<mri::FibreReader> reader = std::move(first);
  for (const Path& input : inputs) {
    if (!reader) reader = open_fibre_input(session, input);
    mri::warn_of_unread(input, reader->header(), execution);
    fibres_read += mri::copy_file(*reader, *writer, header.fields, selection, progress,
                                  thread_count(execution), weights);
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
  if (selection != nullptr) selection->warn_of_outcome(fibres_read, writer->fibres(), execution);
}

}  // namespace

Parameter vtk_space_parameter() {
  return {.name = "--vtk-space",
          .value = "SPACE",
          .help = "The axes of a .vtk or .vtp input that does not state them",
          .choices = {mri::kVtkSpaceNames.begin(), mri::kVtkSpaceNames.end()}};
}

Parameter vtk_version_parameter() {
  return {"--vtk-version", "V", "Of a .vtk output; MRtrix3 reads only 4.2", "4.2", {"4.2", "5.1"}};
}

std::optional<mri::VtkSpace> given_vtk_space(const Session& session) {
  if (!session.arguments().given("--vtk-space")) return std::nullopt;
  return session.arguments().choice<mri::VtkSpace>("--vtk-space");
}

Parameters fibre_input_parameters(bool repeats) {
  return {{.name = "IN",
           .help = fmt::format("Fibres: {}, gzipped or not", mri::kFibreExtensions),
           .required = true,
           .repeats = repeats},
          vtk_space_parameter()};
}

Parameters fibre_output_parameters() {
  return {
      {.name = "-o",
       .value = "OUT",
       .help = fmt::format("The file to write: {}", mri::kFibreExtensions),
       .required = true},
      {"--reference", "IMAGE",
       "The image whose grid a .trk or .trx output records (default: the input's). It also places a .trk "
       "input that has no matrix"},
      vtk_version_parameter(),
  };
}

std::unique_ptr<mri::FibreReader> open_fibre_input(Session& session, const Path& path, FibreAxes axes) {
  session.outputs().protect(path);
  mri::FibrePlacement placement{given_vtk_space(session)};
  if (!placement.vtk_space && axes == FibreAxes::do_not_matter) placement.vtk_space = mri::VtkSpace::any;
  if (session.arguments().given("--reference"))
    placement.grid = load_header(session, session.arguments().text("--reference")).image.grid;
  return mri::open_fibres(path, session.execution(), placement);
}

mri::FibreSource fibre_source(Session& session, const Path& path, std::string_view stage, FibreAxes axes) {
  const std::shared_ptr<mri::FibreReader> reader = open_fibre_input(session, path, axes);
  mri::warn_if_shard(path, reader->header(), session.execution());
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

Parameter weights_parameter() {
  return {"--weights", "FILE", "A weight for each fibre, as `tracts weigh` or tcksift2 writes them"};
}

std::unique_ptr<mri::GivenWeights> given_weights(Session& session) {
  if (!session.arguments().given("--weights")) return nullptr;
  mri::Job job = job_of(session);
  return std::make_unique<mri::GivenWeights>(mri::load_weights(session.arguments().text("--weights"), job));
}

OutputFile& create_weights_output(Session& session, std::string_view option) {
  const Path path = session.arguments().text(option);
  const std::vector<std::string_view> binary = words(".gz .nii .mif .nrrd .npy .npz .mat .xlsx");
  if (mri::has_fibre_extension(path) || std::ranges::count(binary, lower_case(path.extension().string())) > 0)
    throw UsageError(
        fmt::format("{}: weights are written as plain text. End its name in .txt.", path.string()));
  return session.outputs().create(path);
}

void copy_fibres(Session& session, OutputFile& output, const mri::FibreSelection* selection,
                 mri::CarriedWeights* weights) {
  const Path input = session.arguments().text("IN");
  std::unique_ptr<mri::FibreReader> reader = open_fibre_input(session, input);
  const mri::FibreHeader header = reader->header();
  write_joined(session, output, {&input, 1}, std::move(reader), header, header.count.value_or(0), selection,
               weights);
}

void merge_fibres(Session& session, OutputFile& output) {
  const std::vector<Path> given(session.arguments().texts("IN").begin(),
                                session.arguments().texts("IN").end());
  // The first stays open, so it alone may be a pipe.
  for (const Path& input : std::span(given).subspan(1)) mri::check_fibres_can_be_reread(input);
  std::unique_ptr<mri::FibreReader> first = open_fibre_input(session, given[0]);
  std::vector<mri::FibreHeader> headers{first->header()};
  for (const Path& input : std::span(given).subspan(1))
    headers.push_back(open_fibre_input(session, input)->header());

  const std::vector<std::size_t> order = mri::joining_order(given, headers);
  if (order[0] != 0) {
    mri::check_fibres_can_be_reread(given[0]);
    first.reset();
  }
  std::vector<Path> inputs;
  mri::FibreHeader merged = headers[order[0]];
  std::optional<std::uint64_t> total = 0;
  for (const std::size_t file : order) {
    if (!inputs.empty()) mri::merge_header(merged, headers[file], session.execution());
    inputs.push_back(given[file]);
    total = total && headers[file].count ? std::optional(*total + *headers[file].count) : std::nullopt;
  }
  mri::forget_shard(merged);
  write_joined(session, output, inputs, std::move(first), merged, total.value_or(0), nullptr);
}

}  // namespace tracta::app

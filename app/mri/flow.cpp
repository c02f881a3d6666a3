#include <fmt/core.h>

#include <algorithm>

#include "app/cli/option_parameters.hpp"
#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/track_step.hpp"
#include "mri/tracking/options.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume_io/tensor_file.hpp"

namespace tracta::app {
namespace {

void check_seeds_lie_in(const Session& session, std::span<const Point> seeds, const Grid& grid) {
  const Affine to_voxel = inverse(grid.voxel_to_world);
  const auto outside = std::ranges::count_if(
      seeds, [&](const Point& seed) { return !nearest_voxel(grid, to_voxel * to_vec3(seed)); });
  const std::string& file = session.arguments().text("--seed-points");
  if (outside == std::ssize(seeds)) {
    throw file_error(file, "no seed lies inside the field",
                     "Give seeds in world RAS millimetres; `tracta info` shows where an image lies");
  }
  if (outside > 0) {
    warn(session.execution(),
         fmt::format("{}: seeds outside the field, each of which gives a line of one point: {}.", file,
                     outside));
  }
}

void run_flow(Session& session) {
  const Arguments& arguments = session.arguments();
  FlowOptions options = options_of(mri::flow_option_table(), arguments);
  options.both_ways = arguments.given("--both");
  mri::Job job = job_of(session);
  mri::check_fibre_extension(arguments.text("-o"));
  const mri::ImageHeader header = load_header(session, arguments.text("FIELD"));
  const std::vector<Point> seeds = mri::load_points(arguments.text("--seed-points"), job);
  OutputFile& file = session.outputs().create(arguments.text("-o"));

  const Image vectors = session.timed("read", [&] { return mri::read_vectors(header, session.execution()); });
  check_seeds_lie_in(session, seeds, vectors.grid);
  const Flow flow = session.timed("field", [&] { return Flow(vectors, session.execution()); });
  const auto writer = mri::make_fibre_writer(file, vectors.grid);
  const auto sink = [&](const FibreBatch& lines) { writer->write(lines); };
  const TrackSummary summary =
      session.timed("track", [&] { return flow.trace(seeds, options, sink, session.execution()); });
  session.timed("write", [&] { writer->finish(); });

  session.summary().update(
      {{"device", summary.device}, {"lines", summary.fibres}, {"points", summary.points}});
  session.say(fmt::format("Traced {} with {}, on {}, into {}.", count_of(summary.fibres, "line"),
                          count_of(summary.points, "point"), summary.device, file.destination().string()));
}

}  // namespace

Command flow_command() {
  Parameters rules = parameters_of(mri::flow_option_table());
  for (Parameter& rule : rules) {
    // No time step suits every field.
    rule.required = rule.choices.empty();
    if (rule.required) rule.default_value.clear();
  }
  return {"flow", "Solve dx/dt = v(x) in an image of vectors",
          "tracta flow field.nii -o lines.tck --seed-points seeds.txt --step 0.2 --steps 500",
          Parameters{
              {.name = "FIELD", .help = "An image of three volumes: vectors in world axes", .required = true},
              {.name = "-o",
               .value = "OUT",
               .help = "The lines: " + std::string(mri::kFibreExtensions),
               .required = true},
              {.name = "--seed-points",
               .value = "FILE",
               .help = "One 'x y z' a line, in world RAS mm",
               .required = true}} +
              rules + Parameters{{"--both", "", "Put as many backward steps before the seed"}},
          run_flow};
}

}  // namespace tracta::app

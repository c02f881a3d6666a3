#include <fmt/core.h>

#include <array>

#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/map_options.hpp"
#include "base/core/text.hpp"
#include "base/io/csv.hpp"
#include "base/plot/line_plot.hpp"
#include "mri/tracts/profile.hpp"
#include "mri/tracts/statistics.hpp"

namespace tracta::app {
namespace {

constexpr std::array<std::string_view, 3> kProfileDirections{"left to right", "back to front",
                                                             "bottom to top"};

std::string profile_png(const mri::BundleProfile& profile, const std::vector<std::string>& names) {
  std::vector<plot::LinePlot> plots;
  for (std::size_t map = 0; map < names.size(); ++map) {
    plot::Series series{fmt::format("Mean ± SD of {}", count_of(profile.fibres, "fibre"))};
    for (const mri::WeightedMoments& node : profile.maps[map]) {
      series.x.push_back(static_cast<double>(series.x.size()));
      series.mean.push_back(node.mean());
      series.spread.push_back(node.pairs > 0 ? node.sd() : 0);
    }
    plots.push_back({fmt::format("Node, from {}", kProfileDirections[profile.axis]), names[map], {series}});
  }
  return plot::line_plot_png(plots);
}

void run_tracts_profile(Session& session) {
  const Path input = session.arguments().text("IN");
  const std::size_t nodes = session.arguments().integer("--nodes", 2, 10'000);
  session.outputs().protect(input);
  const auto weights = given_weights(session);
  Table table(session);
  OutputFile* const plot = create_plot(session);
  BundleMaps maps(session, {input});
  mri::check_fibres_can_be_reread(input);

  int pass = 0;
  const auto open_source = [&] {
    return mri::with_weights(
        maps.matched(fibre_source(session, input, pass++ == 0 ? "Orienting" : "Sampling")), weights.get(),
        input.string());
  };
  const mri::BundleProfile profile =
      mri::profile_bundle(open_source, maps.samplers_for(0), nodes, session.execution());
  if (profile.fibres == 0)
    throw file_error(input, "it holds no fibre of any length", "Select the bundle with wider regions");
  mri::warn_of_single_fibre(session.execution(), input.string(), profile.fibres);
  if (profile.fibres_without_length > 0) {
    warn(session.execution(), fmt::format("{}: left out {} of no length.", input.string(),
                                          count_of(profile.fibres_without_length, "fibre")));
  }

  table.add_row({"node", "map", "mean", "sd"});
  std::vector<std::uint64_t> sampled(maps.names().size());
  for (std::size_t node = 0; node < nodes; ++node) {
    for (std::size_t map = 0; map < maps.names().size(); ++map) {
      const mri::WeightedMoments& values = profile.maps[map][node];
      table.add_row({std::to_string(node), table.name_cell(maps.names()[map]), csv_number(values.mean()),
                     csv_number(values.sd())});
      sampled[map] += values.count;
    }
  }
  for (std::size_t map = 0; map < maps.names().size(); ++map) {
    mri::warn_of_missing_samples(session.execution(), input.string(), maps.names()[map], sampled[map],
                                 profile.fibres * nodes);
  }
  if (plot != nullptr) plot->write(profile_png(profile, maps.names()));
  session.summary().update(
      {{"fibres", profile.fibres}, {"nodes", nodes}, {"direction", kProfileDirections[profile.axis]}});
  session.say(fmt::format("Sampled {} at {} nodes, from {}.", count_of(profile.fibres, "fibre"), nodes,
                          kProfileDirections[profile.axis]));
  table.finish();
}

}  // namespace

Command tracts_profile_command() {
  return {
      .name = "tracts profile",
      .summary = "Tabulate and plot maps along a bundle",
      .example = "tracta tracts profile bundle.tck --map fa=fit/fa.nii.gz -o profile.csv --plot profile.png",
      .parameters = fibre_input_parameters(false) +
                    Parameters{
                        map_parameter(true),
                        {"--nodes", "N", "Evenly spaced places on each fibre", "100"},
                        weights_parameter(),
                        table_parameter(),
                        {"--plot", "OUT.png", "Also draw each map's mean and standard deviation"},
                    },
      .run = run_tracts_profile,
  };
}

}  // namespace tracta::app

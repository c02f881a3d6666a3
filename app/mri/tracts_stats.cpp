#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/map_options.hpp"
#include "base/io/csv.hpp"
#include "mri/tracts/statistics.hpp"

namespace tracta::app {
namespace {

void run_tracts_stats(Session& session) {
  const std::vector<std::string>& files = session.arguments().texts("IN");
  for (const std::string& file : files) session.outputs().protect(file);
  Table table(session);
  BundleMaps maps(session, files);
  const FibreAxes axes = maps.names().empty() ? FibreAxes::do_not_matter : FibreAxes::matter;

  std::vector<std::string> titles{"file", "fibres", "mean_length_mm"};
  for (const std::string& name : maps.names())
    titles.insert(titles.end(), {csv_text(name + "_mean"), csv_text(name + "_sd")});
  table.add_row(titles);

  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::string& file = files[index];
    const std::vector<mri::MapSampler>& samplers = maps.samplers_for(index);
    const mri::BundleStatistics bundle = mri::measure_bundle(
        maps.matched(fibre_source(session, file, "Measuring", axes)), samplers, session.execution());
    mri::warn_of_single_fibre(session.execution(), file, bundle.lengths.count);
    std::vector<std::string> row{csv_text(file), std::to_string(bundle.lengths.count),
                                 csv_number(bundle.lengths.mean())};
    Json summary{{"file", file},
                 {"fibres", bundle.lengths.count},
                 {"points", bundle.points},
                 {"mean_length_mm", bundle.lengths.mean()}};
    for (std::size_t i = 0; i < maps.names().size(); ++i) {
      const Moments& map = bundle.maps[i];
      row.insert(row.end(), {csv_number(map.mean()), csv_number(map.sd())});
      summary["maps"][maps.names()[i]] = {{"points", map.count}, {"mean", map.mean()}, {"sd", map.sd()}};
      mri::warn_of_missing_samples(session.execution(), file, maps.names()[i], map.count, bundle.points);
    }
    table.add_row(row);
    session.summary()["files"].push_back(summary);
  }
  table.finish();
}

}  // namespace

Command tracts_stats_command() {
  return {
      .name = "tracts stats",
      .summary = "Tabulate each file's fibres, their mean length, and maps over their points",
      .example = "tracta tracts stats left.tck right.tck --map fa=fit/fa.nii.gz -o bundles.csv",
      .parameters = fibre_input_parameters(true) + Parameters{map_parameter(false), table_parameter()},
      .run = run_tracts_stats,
  };
}

}  // namespace tracta::app

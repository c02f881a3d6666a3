#include <fmt/core.h>

#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/map_options.hpp"
#include "base/core/text.hpp"
#include "base/io/csv.hpp"
#include "mri/pipeline/connectome_step.hpp"
#include "mri/tract_io/bundle_maps.hpp"
#include "mri/tracts/statistics.hpp"

namespace tracta::app {
namespace {

/// One for each file of fibres, or none.
std::vector<Path> weight_files(Session& session, const std::vector<std::string>& files) {
  const std::vector<std::string>& given = session.arguments().texts("--weights");
  const bool serves_all = given.size() == 1 && given[0].find("{folder}") != std::string::npos;
  if (!given.empty() && !serves_all && given.size() != files.size()) {
    throw UsageError(
        fmt::format("--weights names {} for {} of fibres. Give it once for each, in their order, or once "
                    "with {{folder}} in it.",
                    count_of(given.size(), "file"), count_of(files.size(), "file")));
  }
  std::vector<Path> paths;
  for (std::size_t i = 0; i < files.size() && !given.empty(); ++i) {
    paths.push_back(mri::in_folder_of(files[i], given[serves_all ? 0 : i]));
    session.outputs().protect(paths.back());
  }
  return paths;
}

void run_tracts_stats(Session& session) {
  const std::vector<std::string>& files = session.arguments().texts("IN");
  for (const std::string& file : files) session.outputs().protect(file);
  const std::vector<Path> weight_paths = weight_files(session, files);
  mri::Job job = job_of(session);
  Table table(session);
  BundleMaps maps(session, files);
  const FibreAxes axes = maps.names().empty() ? FibreAxes::do_not_matter : FibreAxes::matter;

  std::vector<std::string> titles{"file", "fibres", "mean_length_mm"};
  for (const std::string& name : maps.names())
    titles.insert(titles.end(), {csv_text(name + "_mean"), csv_text(name + "_sd")});
  if (!weight_paths.empty()) titles.emplace_back("weight");
  table.add_row(titles);

  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::string& file = files[index];
    const std::vector<mri::MapSampler>& samplers = maps.samplers_for(index);
    std::optional<mri::GivenWeights> weights;
    if (!weight_paths.empty()) weights = mri::load_weights(weight_paths[index], job);
    const mri::BundleStatistics bundle =
        mri::measure_bundle(mri::with_weights(maps.matched(fibre_source(session, file, "Measuring", axes)),
                                              weights ? &*weights : nullptr, file),
                            samplers, session.execution());
    mri::warn_of_single_fibre(session.execution(), file, bundle.lengths.count);
    std::vector<std::string> row{csv_text(file), std::to_string(bundle.lengths.count),
                                 csv_number(bundle.lengths.mean())};
    Json summary{{"file", file},
                 {"fibres", bundle.lengths.count},
                 {"points", bundle.points},
                 {"mean_length_mm", bundle.lengths.mean()}};
    for (std::size_t i = 0; i < maps.names().size(); ++i) {
      const mri::WeightedMoments& map = bundle.maps[i];
      row.insert(row.end(), {csv_number(map.mean()), csv_number(map.sd())});
      summary["maps"][maps.names()[i]] = {{"points", map.count}, {"mean", map.mean()}, {"sd", map.sd()}};
      mri::warn_of_missing_samples(session.execution(), file, maps.names()[i], map.count, bundle.points);
    }
    if (weights) {
      row.push_back(csv_number(bundle.lengths.weight));
      summary["weight"] = bundle.lengths.weight;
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
      .parameters = fibre_input_parameters(true) +
                    Parameters{map_parameter(false),
                               {.name = "--weights",
                                .value = "FILE",
                                .help = "A weight for each fibre: a file for each IN in turn, or one path in "
                                        "which {folder} is each IN's own folder",
                                .repeats = true},
                               table_parameter()},
      .run = run_tracts_stats,
  };
}

}  // namespace tracta::app

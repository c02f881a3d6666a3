#include <fmt/format.h>

#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "base/io/csv.hpp"
#include "mri/pipeline/region_table.hpp"

namespace tracta::app {
namespace {

mri::RegionChoice region_choice(const Session& session) {
  const Arguments& arguments = session.arguments();
  mri::RegionChoice choice{.label_table = given_path(arguments, "--label-table")};
  for (const auto& [name, text] : named_values(session, "--roi", "genu=0,25,5,4"))
    choice.rois.emplace_back(name, mri::RegionSource{text});
  if (arguments.given("--labels")) choice.labels = {arguments.text("--labels")};
  return choice;
}

void add_subject_rows(const mri::SubjectStatistics& statistics, Table& table) {
  std::vector<std::string> row(7);
  row[0] = table.name_cell(statistics.subject);
  const mri::RegionSummary* value = statistics.values.data();
  for (const std::string& region : statistics.regions) {
    row[1] = table.name_cell(region);
    for (const std::string_view map : statistics.maps) {
      const auto& [moments, median] = *value++;
      row[2] = map;
      row[3] = std::to_string(moments.count);
      row[4] = csv_number(moments.mean());
      row[5] = csv_number(moments.sd());
      row[6] = csv_number(median);
      table.add_row(row);
    }
  }
}

void run_dti_stats(Session& session) {
  const std::vector<std::string>& folders = session.arguments().texts("DIR");
  const std::vector<mri::Subject> subjects =
      mri::subjects_in(std::vector<Path>(folders.begin(), folders.end()));
  const mri::RegionChoice choice = region_choice(session);
  Table table(session);
  table.add_row({"subject", "region", "map", "n", "mean", "sd", "median"});
  std::size_t rows = 0;
  const auto take = [&](const mri::SubjectStatistics& statistics) {
    add_subject_rows(statistics, table);
    rows += statistics.values.size();
  };
  mri::Job job = job_of(session);
  mri::measure_regions(subjects, choice, take, job);
  session.summary().update({{"subjects", folders.size()}, {"rows", rows}});
  table.finish();
}

}  // namespace

Command dti_stats_command() {
  return {
      .name = "dti stats",
      .summary = "Tabulate the maps of many subjects within regions",
      .example =
          "tracta dti stats fits/* --roi genu=0,25,5,4 --labels 'atlas/{subject}.nii.gz' -o regions.csv",
      .parameters =
          {
              {.name = "DIR",
               .help = "Folders that `dti fit` wrote, each named after its subject",
               .required = true,
               .repeats = true},
              {.name = "--roi",
               .value = "NAME=REGION",
               .help = fmt::format("A region to measure (default: the fit's mask): {}", mri::kRegionForms),
               .repeats = true},
              {"--labels", "FILE",
               "An image whose every label is a region. Here and in --roi, {subject} is the folder's name"},
              {"--label-table", "FILE", "The labels' names: a colour table, CSV or TSV"},
              table_parameter(),
          },
      .run = run_dti_stats,
  };
}

}  // namespace tracta::app

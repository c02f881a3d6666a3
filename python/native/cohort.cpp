#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/vector.h>

#include "mri/pipeline/cohort_step.hpp"
#include "python/native/module.hpp"
#include "python/native/recorded_job.hpp"

namespace tracta::python {
namespace {

/// A dictionary for each row, with None where it has no value.
nb::list rows_by_column(const mri::ValueTable& table) {
  std::vector<nb::str> columns;
  columns.reserve(table.columns.size());
  for (const std::string& column : table.columns) columns.push_back(python_text(column));
  nb::list rows;
  for (const std::vector<mri::TableValue>& values : table.rows) {
    const nb::dict row;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const auto* number = std::get_if<double>(&values[column]);
      const auto* text = std::get_if<std::string>(&values[column]);
      row[columns[column]] = number != nullptr ? nb::cast(*number)
                             : text != nullptr ? nb::object(python_text(*text))
                                               : nb::none();
    }
    rows.append(row);
  }
  return rows;
}

/// The rows of quality, bundles and failures, and the summary.
nb::tuple joined_cohort(const std::vector<Path>& folders, const Path& output, bool keep_unusable, bool force,
                        const Path& call, const Execution& settings) {
  const mri::CohortStep step =
      result_of_recorded_job({.call = call, .force = force}, {}, settings, [&](mri::Job& job, const auto&) {
        return mri::write_cohort(mri::find_cohort_scans(folders), output, {keep_unusable}, job);
      });
  return nb::make_tuple(rows_by_column(step.quality), rows_by_column(step.bundles),
                        rows_by_column(step.failures), json_text(step.summary));
}

}  // namespace

void bind_cohort(nb::module_& module) { module.def("cohort", joined_cohort); }

}  // namespace tracta::python

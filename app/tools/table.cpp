#include <fmt/format.h>

#include <algorithm>

#include "app/cli/session.hpp"
#include "app/commands.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/text_table.hpp"

namespace tracta::app {
namespace {

/// A row such as "#12,scan.nii", whose # begins a name.
bool is_named_with_hash(const TableRow& row) {
  const auto filled = std::ranges::count_if(row.cells, [](std::string_view cell) { return !cell.empty(); });
  return row.kind == RowKind::comment && !row.is_spaced && filled > 1 && row.cells[0].starts_with('#') &&
         row.cells[0].find_first_not_of("# \t") == 1;
}

void run_table(Session& session) {
  session.claim_standard_output();
  const std::vector<std::string> wanted = session.arguments().texts("--column");
  const auto is_header = [&](const TableRow& row) {
    return std::ranges::all_of(wanted, [&](const std::string& names) {
      return std::ranges::any_of(split(names, ','), [&](std::string_view name) {
        return std::ranges::count(row.cells, column_key(name), column_key) > 0;
      });
    });
  };
  TextTable table(session.arguments().text("FILE"),
                  {.is_header = is_header, .needs_header = true, .holds_names = true});
  const std::vector<std::string>& header = table.header();
  if (header.empty()) {
    std::string columns = fmt::format("'{}'", fmt::join(wanted, "' and a column '"));
    replace_all(columns, ",", "' or '");
    throw file_error(table.path(), "no header has a column " + columns, "Add that header above the rows");
  }
  // A table that is refused prints no row.
  std::string text;
  const auto add = [&](const Json& row) {
    try {
      text += row.dump() + "\n";
    } catch (const Json::type_error&) {
      throw table.error("it is not UTF-8 text", "Save the table as 'CSV UTF-8'", row["line"]);
    }
  };
  std::vector<std::string> keys(header.size());
  std::ranges::transform(header, keys.begin(), column_key);
  add({{"line", table.header_line()}, {"cells", header}, {"keys", keys}});
  while (table.next()) {
    throw_if_cancelled(session.execution());
    const TableRow& row = table.row();
    if (row.line < table.header_line() || (row.kind != RowKind::values && !is_named_with_hash(row))) continue;
    if (row.cells.size() > header.size()) throw table.width_error(row.cells.size());
    std::vector<std::string> cells(row.cells.begin(), row.cells.end());
    cells.resize(header.size());
    add({{"line", row.line}, {"cells", cells}});
  }
  print(text);
}

}  // namespace

Command table_command() {
  return {"table",
          "Print a text table as Tracta reads it, as one JSON object a row",
          "tracta table scans.csv --column dwi --column subject,id",
          {{.name = "FILE", .help = "A table with a header", .required = true},
           {.name = "--column",
            .value = "NAMES",
            .help = "The header has a column of this name, or of one of these",
            .required = true,
            .repeats = true}},
          run_table};
}

}  // namespace tracta::app

#include "app/cli/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/core/text.hpp"
#include "base/io/csv.hpp"

namespace tracta::app {

Parameter table_parameter() { return {"-o", "OUT.csv", "The table to write (default: standard output)"}; }

OutputFile* create_table_file(Session& session) {
  if (!session.arguments().given("-o")) {
    session.claim_standard_output();
    return nullptr;
  }
  const Path path = session.arguments().text("-o");
  constexpr std::array<std::string_view, 4> kOtherFormats{".png", ".tsv", ".xlsx", ".json"};
  if (std::ranges::count(kOtherFormats, lower_case(path.extension().string())) > 0)
    throw UsageError(fmt::format("{}: the table is written as CSV. End its name in .csv.", path.string()));
  return &session.outputs().create(path);
}

void check_png_name(const Path& path) {
  if (lower_case(path.extension().string()) != ".png")
    throw UsageError(fmt::format("{}: a picture is written as PNG. End its name in .png.", path.string()));
}

Table::Table(Session& session) : session_(session), file_(create_table_file(session)) {}

void Table::add_row(const std::vector<std::string>& cells) {
  text_ += fmt::format("{}\n", fmt::join(cells, ","));
}

std::string Table::name_cell(std::string_view name) {
  if (is_altered_by_type_guessing(name) && !std::exchange(warned_, true)) {
    warn(session_.execution(),
         fmt::format(
             "the name {} is quoted as text, but R, pandas and spreadsheets guess types. Load its column "
             "as text (colClasses in R; dtype and keep_default_na=False in pandas).",
             excerpt(name)));
  }
  return csv_text(name);
}

void Table::finish() {
  if (file_ == nullptr) return print(text_);
  file_->write(text_);
  session_.say(fmt::format("Wrote {}.", file_->destination().string()));
}

OutputFile* create_plot(Session& session) {
  if (!session.arguments().given("--plot")) return nullptr;
  const Path path = session.arguments().text("--plot");
  check_png_name(path);
  return &session.outputs().create(path);
}

std::vector<NamedValue> named_values(const Session& session, std::string_view option,
                                     std::string_view example) {
  std::vector<NamedValue> values;
  for (const std::string& text : session.arguments().texts(option)) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == text.size() ||
        text.starts_with("plane:")) {
      throw UsageError(
          fmt::format("{} takes a name, = and a value, such as {}, not {}.", option, example, excerpt(text)));
    }
    const std::string name = text.substr(0, equals);
    if (std::ranges::count(values, name, &NamedValue::name) > 0) {
      throw UsageError(fmt::format("{} gives the name {} twice. Give each its own.", option, excerpt(name)));
    }
    values.push_back({name, text.substr(equals + 1)});
  }
  return values;
}

}  // namespace tracta::app

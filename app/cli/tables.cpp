#include "app/cli/tables.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "base/core/input_watch.hpp"
#include "base/core/text.hpp"
#include "base/io/csv.hpp"

namespace tracta::app {
namespace {

constexpr std::size_t kTableBytesInMemory = std::size_t{1} << 20;

Error held_back_error() {
  return Error{
      fmt::format("cannot keep the table in the temporary folder until it is whole: {}. Set TMPDIR to "
                  "another folder, or name a file with -o.",
                  std::generic_category().message(errno))};
}

std::fstream open_nameless_file() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "tracta-XXXXXX";
  const int descriptor = error ? -1 : mkstemp(name.data());
  if (descriptor < 0) throw held_back_error();
  std::fstream file(name, std::ios::in | std::ios::out | std::ios::binary);
  unlink(name.c_str());
  close(descriptor);
  return file;
}

}  // namespace

Parameter table_parameter() { return {"-o", "OUT.csv", "The table to write (default: standard output)"}; }

OutputFile* create_table_file(Session& session) {
  const Path path = session.arguments().text("-o");
  if (!session.arguments().given("-o") || is_standard_output(path)) {
    session.claim_standard_output();
    return nullptr;
  }
  constexpr std::array<std::string_view, 4> kOtherFormats{".png", ".tsv", ".xlsx", ".json"};
  if (std::ranges::count(kOtherFormats, lower_case(path.extension().string())) > 0)
    throw UsageError(fmt::format("{}: the table is written as CSV. End its name in .csv.", path.string()));
  return &session.outputs().create(path);
}

void check_png_name(const Path& path) {
  if (lower_case(path.extension().string()) != ".png" && !is_standard_output(path))
    throw UsageError(fmt::format("{}: a picture is written as PNG. End its name in .png.", path.string()));
}

Table::Table(Session& session) : session_(session), file_(create_table_file(session)) {}

void Table::add_row(const std::vector<std::string>& cells) {
  fmt::format_to(std::back_inserter(text_), "{}\n", fmt::join(cells, ","));
  if (text_.size() >= kTableBytesInMemory) store_rows();
}

void Table::put(std::string_view text) { file_ != nullptr ? file_->write(text) : print(text); }

void Table::store_rows() {
  if (file_ != nullptr && !file_->is_direct()) {
    file_->write(text_);
  } else {
    if (!held_back_.is_open()) held_back_ = open_nameless_file();
    if (!held_back_.write(text_.data(), std::ssize(text_)).flush()) throw held_back_error();
  }
  text_.clear();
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
  check_watched_inputs();
  if (held_back_.is_open()) {
    std::string piece(kTableBytesInMemory, '\0');
    for (held_back_.seekg(0); held_back_.read(piece.data(), std::ssize(piece)).gcount() > 0;)
      put({piece.data(), static_cast<std::size_t>(held_back_.gcount())});
    if (held_back_.bad()) throw held_back_error();
  }
  put(text_);
  if (file_ != nullptr) session_.say(fmt::format("Wrote {}.", file_->destination().string()));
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

#include "mri/volume_io/label_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/core/text.hpp"
#include "base/io/text_table.hpp"
#include "base/io/utf8.hpp"
#include "mri/volume_io/fsl_atlas.hpp"

namespace tracta::mri {
namespace {

struct LabelRow {
  std::size_t line;
  /// It holds a whole number and a name.
  bool is_label;
  std::vector<std::string> cells;
};

bool is_label_cell(std::string_view cell) { return whole_number(cell).has_value(); }

bool is_name_cell(std::string_view cell) {
  return !cell.empty() && !std::isfinite(cell_number(cell).value_or(NAN));
}

bool is_label_row(const TableRow& row) {
  return std::ranges::any_of(row.cells, is_name_cell) &&
         (row.is_spaced ? is_label_cell(row.cells.front()) || is_label_cell(row.cells.back())
                        : std::ranges::any_of(row.cells, is_label_cell));
}

Error label_line_error(const Path& path, std::size_t line) {
  return file_error(path, fmt::format("line {} does not hold a whole number and a name", line),
                    "Correct it, or start the line with # if it is a comment");
}

/// MRtrix3 puts a short name such as L.TH before the full one, and ??? is its short name for the background.
bool has_short_names(std::span<const LabelRow> rows) {
  const auto is_marked = [](const LabelRow& row) {
    const std::string& name = row.cells[1];
    return name == "???" ||
           (name.size() > 2 && (name.starts_with("L.") || name.starts_with("R.")) &&
            std::ranges::none_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; }));
  };
  return std::ranges::all_of(rows, [](const LabelRow& row) { return row.cells.size() == 7; }) &&
         std::ranges::any_of(rows, is_marked);
}

/// Whether each row ends in a number that is no part of its name or colour: FreeSurfer's tissue type, after a
/// transparency of 0, or AAL's code, as in "1 Precentral_L 2001". Their names need no number to tell them
/// apart.
bool ends_in_codes(std::span<const LabelRow> rows) {
  const auto is_of_freesurfer = [](const LabelRow& row) {
    return row.cells.size() == 7 && std::all_of(row.cells.begin() + 2, row.cells.end(), is_label_cell) &&
           row.cells[5] == "0" && whole_number(row.cells[6]) < 16;
  };
  const auto is_of_aal = [](const LabelRow& row) {
    return row.cells.size() == 3 && is_label_cell(row.cells[0]) && is_label_cell(row.cells[2]);
  };
  const auto has_side = [](const LabelRow& row) {
    return row.cells[1].ends_with("_L") || row.cells[1].ends_with("_R");
  };
  std::set<std::string_view> names;
  return (std::ranges::all_of(rows, is_of_freesurfer) ||
          (std::ranges::all_of(rows, is_of_aal) && std::ranges::any_of(rows, has_side))) &&
         std::ranges::all_of(rows, [&](const LabelRow& row) { return names.insert(row.cells[1]).second; });
}

/// Rewrites rows that blanks part, whose names may be several words, as a number, a name and its colour.
void join_name_words(std::span<LabelRow> rows) {
  const auto numbers_at_end = [](const LabelRow& row) {
    return std::ranges::find_if(row.cells.rbegin(), row.cells.rend(), is_name_cell) - row.cells.rbegin();
  };
  const bool number_first =
      std::ranges::count_if(rows, [](const LabelRow& row) { return is_name_cell(row.cells[0]); }) * 2 <=
      std::ssize(rows);
  std::ptrdiff_t colours = 4;
  for (const LabelRow& row : rows) colours = std::min(colours, numbers_at_end(row));
  if (!number_first || colours < 3) colours = 0;
  const bool drops_short_names = colours == 4 && has_short_names(rows);
  for (LabelRow& row : rows) {
    std::vector<std::string>& cells = row.cells;
    if (drops_short_names) cells.erase(cells.begin() + 1);
    if (!number_first) std::rotate(cells.begin(), cells.end() - 1, cells.end());
    // ITK-SNAP puts its colours before the name.
    const auto last = cells.end() - colours;
    const auto first = std::find_if(cells.begin() + 1, last, is_name_cell);
    const auto name_start = first - cells.begin() > 3 ? first : cells.begin() + 1;
    cells = {cells[0], fmt::to_string(fmt::join(name_start, last, " ")),
             fmt::to_string(fmt::join(last, cells.end(), " "))};
  }
}

class LabelColumns {
 public:
  LabelColumns(const Path& path, const LabelRow* header, std::span<const LabelRow> rows)
      : path_(path), header_(header), rows_(rows) {}

  std::size_t numbers() const {
    std::vector<std::size_t> columns = columns_where(is_label_cell);
    std::erase_if(columns, [&](std::size_t column) {
      return first_named({column}, {"r", "g", "b", "a", "red", "green", "blue", "alpha"}).has_value();
    });
    if (const auto named =
            first_named(columns, {"index", "label", "labelid", "labelvalue", "labelindex", "labelnumber",
                                  "value", "intensity", "id", "roiid", "regionid", "number", "no", "code"})) {
      return *named;
    }
    // One column is the label, and three or more beside it are its colour.
    if (columns.empty() || columns.size() == 2) {
      throw file_error(path_, "it is not clear which column holds the labels' numbers",
                       "Put a header above the table that calls that column index");
    }
    return columns[0];
  }

  std::size_t names() const {
    const std::vector<std::size_t> columns = columns_where(is_name_cell);
    if (columns.empty())
      throw file_error(path_, "no column of it holds names", "Give a number and a name on each line");
    return first_named(columns, {"name", "labelname", "regionname", "roiname", "region", "structure", "roi",
                                 "label", "typecodemeaning"})
        .value_or(columns[0]);
  }

 private:
  /// Those in which at least half of the cells pass.
  template <class Predicate>
  std::vector<std::size_t> columns_where(Predicate passes) const {
    std::vector<std::size_t> counts;
    for (const LabelRow& row : rows_) {
      counts.resize(std::max(counts.size(), row.cells.size()));
      for (std::size_t i = 0; i < row.cells.size(); ++i) counts[i] += passes(row.cells[i]) ? 1 : 0;
    }
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (2 * counts[i] >= rows_.size()) columns.push_back(i);
    }
    return columns;
  }

  std::optional<std::size_t> first_named(const std::vector<std::size_t>& columns,
                                         std::initializer_list<std::string_view> titles) const {
    if (header_ == nullptr) return std::nullopt;
    for (const std::string_view title : titles) {
      for (const std::size_t column : columns) {
        if (column >= header_->cells.size()) break;
        std::string letters = lower_case(header_->cells[column]);
        std::erase_if(letters, [](char byte) { return byte < 'a' || byte > 'z'; });
        if (letters == title) return column;
      }
    }
    return std::nullopt;
  }

  const Path& path_;
  const LabelRow* header_;
  std::span<const LabelRow> rows_;
};

}  // namespace

std::map<std::int64_t, std::string> read_label_table(const Path& path) {
  ByteReader input(open_file(path));
  if (trimmed(without_byte_order_mark(input.peek(64))).starts_with('<')) return read_fsl_atlas(input);
  TextTable table(std::move(input),
                  {.is_row = is_label_row, .holds_names = true, .max_bytes = kMaxHeaderBytes});
  std::vector<LabelRow> all_rows;
  bool is_spaced = false;
  while (table.next()) {
    const TableRow& row = table.row();
    if (row.kind != RowKind::values) continue;
    is_spaced = row.is_spaced;
    // Titles and a header are passed over, but not a first row whose number is missing or not whole.
    if (!is_label_row(row) && std::ranges::any_of(row.cells, is_name_cell) && !is_title(row.cells))
      throw label_line_error(path, row.line);
    all_rows.push_back({row.line, is_label_row(row), {row.cells.begin(), row.cells.end()}});
  }
  const auto is_data = [](const LabelRow& row) { return row.is_label; };
  auto first = std::ranges::find_if(all_rows, is_data);
  if (first == all_rows.end())
    throw file_error(path, "it holds no labels", "Give a number and a name on each line");
  // A title such as "Atlas 2024" passes for a label, but a header or a row of another shape follows it.
  if (is_spaced && all_rows.end() - first > 1 && is_name_cell(first->cells[0]) &&
      !(is_data(first[1]) && is_name_cell(first[1].cells[0]))) {
    if (const auto next = std::find_if(first + 1, all_rows.end(), is_data); next != all_rows.end())
      first = next;
  }
  const std::span rows(first, all_rows.end());
  if (const auto bad = std::ranges::find_if_not(rows, is_data); bad != rows.end())
    throw label_line_error(path, bad->line);

  if ((is_spaced || first == all_rows.begin()) && ends_in_codes(rows)) {
    for (LabelRow& row : rows) row.cells.pop_back();
  }
  std::size_t number_column = 0;
  std::size_t name_column = 1;
  if (is_spaced) {
    join_name_words(rows);
  } else {
    const LabelColumns columns(path, first == all_rows.begin() ? nullptr : &first[-1], rows);
    number_column = columns.numbers();
    name_column = columns.names();
  }
  std::map<std::int64_t, std::string> names, colours;
  for (const LabelRow& row : rows) {
    if (row.cells.size() <= std::max(number_column, name_column)) throw label_line_error(path, row.line);
    const auto label = whole_number(row.cells[number_column]);
    const std::string& name = row.cells[name_column];
    if (!label || name.empty()) throw label_line_error(path, row.line);
    if (valid_utf8(name, BadBytes::drop) != name) {
      throw file_error(path, fmt::format("line {} is not UTF-8 text", row.line), "Save it as UTF-8");
    }
    // MRtrix3 lists a structure under each name that FreeSurfer has had for it, in the same colour.
    const std::string colour = is_spaced ? row.cells[2] : "";
    const bool is_alias = !colour.empty() && colours.emplace(*label, colour).first->second == colour;
    if (names.emplace(*label, name).first->second != name && !is_alias) {
      throw file_error(path, fmt::format("line {} gives label {} a second name", row.line, *label),
                       "Keep one of them");
    }
  }
  return names;
}

}  // namespace tracta::mri

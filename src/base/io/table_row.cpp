#include "base/io/table_row.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace tracta {
namespace {

constexpr std::string_view kHardBlank = "\u00A0";

std::size_t line_end(std::string_view text, std::size_t at) {
  while (at < text.size() && text[at] != '\n' && text[at] != '\r') ++at;
  return at;
}

std::string_view without_padding(std::string_view cell) {
  const auto is_plain = [](char byte) { return byte > ' ' && byte <= '~'; };
  if (cell.empty() || (is_plain(cell.front()) && is_plain(cell.back()))) return cell;
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = trimmed(cell);
    if (cell.starts_with(kHardBlank)) cell.remove_prefix(kHardBlank.size());
    if (cell.ends_with(kHardBlank)) cell.remove_suffix(kHardBlank.size());
  }
  return cell;
}

/// What a spreadsheet writes for a failed formula must not hide its row. In every language it is a word in
/// capitals that ends in ! or ?, such as #DIV/0! or #WERT!, save for the words for "not available".
bool is_comment(std::string_view text) {
  constexpr std::array<std::string_view, 10> kUnmarked{"#N/A", "#NV",  "#N/D",      "#N/B", "#N/V",
                                                       "#I/T", "#YOK", "#HIÁNYZIK", "#Н/Д", "#GETTING_DATA"};
  if (!text.starts_with('#')) return false;
  text = text.substr(0, 64);
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;|\"'"));
  const bool is_marked =
      word.size() > 3 && (word.ends_with('!') || word.ends_with('?')) && word[1] != '#' &&
      std::ranges::none_of(word, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  return !is_marked && std::ranges::count(kUnmarked, word) == 0;
}

/// The fence around a pasted table, or the rule under its header.
bool is_markdown(std::string_view line) {
  return line.starts_with("```") ||
         (line.find_first_not_of("-|: ") == std::string_view::npos &&
          line.find("---") != std::string_view::npos && line.find('|') != std::string_view::npos);
}

bool commas_part_cells(std::string_view line) {
  if (line.find(',') == std::string_view::npos) return false;
  if (const std::size_t mark = line.find('#'); mark < line.size() && is_comment(line.substr(mark)))
    line = line.substr(0, mark);
  const std::vector<std::string_view> pieces = words(line, " \t\v\f;|\u00A0");
  return pieces.size() == 1 || std::ranges::any_of(pieces, [](std::string_view piece) {
           return piece.starts_with(',') || piece.ends_with(',') || std::ranges::count(piece, ',') > 1;
         });
}

/// Given the text from an opening quote on: the length up to and with the closing one, or 0.
std::size_t quoted_length(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != std::string_view::npos && text.substr(at + 1).starts_with('"')) at = text.find('"', at + 2);
  return at == std::string_view::npos ? 0 : at + 1;
}

}  // namespace

RowSplitter::RowSplitter(char separator, bool holds_names)
    : separator_(separator),
      holds_names_(holds_names && separator != kAnyGaps),
      is_spaced_(separator == kBlankGaps || separator == kAnyGaps) {
  const std::string gaps = separator == kAnyGaps ? " \t\v\f;|"
                           : is_spaced_          ? " \t"
                                                 : std::string(1, separator);
  for (const char gap : gaps) is_gap_[static_cast<unsigned char>(gap)] = true;
}

bool RowSplitter::starts_comment(std::string_view cell_so_far, std::string_view rest) const {
  if (!holds_names_ || (is_spaced_ && cell_so_far.empty())) return is_comment(rest);
  return cell_so_far.ends_with(' ') && rest.starts_with("# ") && parse_number(trimmed(cell_so_far));
}

std::size_t RowSplitter::padding_at(std::string_view text) const {
  if (text.empty()) return 0;
  if (is_gap_[static_cast<unsigned char>(text[0])]) return is_spaced_ ? 1 : 0;
  return text[0] == ' ' || text[0] == '\t' ? 1 : text.starts_with(kHardBlank) ? kHardBlank.size() : 0;
}

std::size_t RowSplitter::split(std::string_view text, TableRow& row) {
  // Files that were joined have a mark at the start of each.
  const std::size_t start = text.size() - without_byte_order_mark(text).size();
  std::size_t end = line_end(text, start);
  const auto rest_of_line = [&](std::size_t at) { return text.substr(at, end - at); };
  row.text = row.uncommented = rest_of_line(start);
  row.lines = 1;
  row.is_spaced = is_spaced_;
  row.has_open_quote = false;
  row.cells.clear();
  row.unquoted.clear();
  const std::string_view content = without_padding(row.text);
  const bool is_remark = is_comment(content) || is_markdown(content);
  if (separator_ == kAnyGaps) is_gap_[','] = commas_part_cells(row.text);

  for (std::size_t at = start;; at += is_spaced_ ? 0 : 1) {
    while (const std::size_t padding = padding_at(rest_of_line(at))) at += padding;
    std::string_view quoted;
    if (at < end && text[at] == '"') {
      quoted = text.substr(at, quoted_length(is_remark ? rest_of_line(at) : text.substr(at)));
      row.has_open_quote |= quoted.empty() && !is_remark;
      at += quoted.size();
    }
    const bool spans_lines = at > end;
    if (spans_lines) {
      for (std::size_t i = end; i < at; ++i)
        row.lines += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n') ? 1 : 0;
      end = line_end(text, at);
    }
    const std::size_t first = at;
    bool is_cut = false;
    for (; at < end && !is_gap_[static_cast<unsigned char>(text[at])]; ++at) {
      if (text[at] == kHardBlank[0] && is_spaced_ && rest_of_line(at).starts_with(kHardBlank)) break;
      is_cut =
          text[at] == '#' && !is_remark && starts_comment(text.substr(first, at - first), rest_of_line(at));
      if (is_cut) break;
    }
    std::string_view cell = text.substr(first, at - first);
    if (!quoted.empty()) {
      // The quote that seems to close this one opens a cell of a later row.
      row.has_open_quote |= spans_lines && !without_padding(cell).empty();
      std::string& whole = row.unquoted.emplace_back(quoted.substr(1, quoted.size() - 2));
      replace_all(whole, "\"\"", "\"");
      cell = whole.append(cell);
    }
    cell = without_padding(cell);
    const bool is_filler = separator_ == kAnyGaps ? cell.find_first_not_of("[](){}") == std::string_view::npos
                                                  : is_spaced_ && cell.empty();
    if (!is_filler) row.cells.push_back(cell);
    if (is_cut) row.uncommented = row.text.substr(0, at - start);
    if (is_cut || at == end) break;
  }

  const auto filled = std::ranges::find_if_not(row.cells, &std::string_view::empty);
  // A spreadsheet quotes a comment that holds the separator.
  const bool is_note = filled != row.cells.end() && is_comment(*filled) &&
                       std::all_of(filled + 1, row.cells.end(), [](auto cell) { return cell.empty(); });
  row.kind = is_remark || is_note        ? RowKind::comment
             : filled == row.cells.end() ? RowKind::empty
                                         : RowKind::values;
  return std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
}

}  // namespace tracta

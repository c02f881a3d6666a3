#include "mri/volume_io/nrrd_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"

namespace tracta::mri {
namespace {

std::string field_key(std::string_view name) {
  std::string key = lower_case(name);
  std::erase(key, ' ');
  return key;
}

/// Just past the first empty line, if there is one.
std::size_t end_of_header(std::string_view text) {
  const std::size_t plain = text.find("\n\n");
  const std::size_t windows = text.find("\n\r\n");
  if (plain == windows) return std::string_view::npos;
  return plain < windows ? plain + 2 : windows + 3;
}

std::string read_header_text(const Path& path) {
  const auto source = open_file(path);
  std::string text;
  while (end_of_header(text) == std::string_view::npos) {
    if (text.size() >= kMaxHeaderBytes) {
      throw damaged_file_error(path,
                               fmt::format("its header is over the limit of {} MiB", kMaxHeaderBytes >> 20));
    }
    const std::string more = source->read_text(std::max<std::size_t>(4096, text.size()));
    if (more.empty()) return text;
    text += more;
  }
  text.resize(end_of_header(text));
  return text;
}

}  // namespace

NrrdText::NrrdText(const Path& path) : path_(path) {
  const std::string text = read_header_text(path);
  size_ = text.size();
  const std::vector<std::string_view> lines = split(text, '\n');
  for (const std::string_view line : std::span(lines).subspan(1)) add_line(trimmed(line));
}

void NrrdText::add_line(std::string_view line) {
  if (line.empty() || line.starts_with('#')) return;
  if (in_list_) {
    listed_files_.emplace_back(line);
    return;
  }
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos) {
    throw damaged_file_error(path_, fmt::format("the header line {} is not 'name: value'", excerpt(line)));
  }
  // A key may hold colons, though not a colon and a blank.
  const std::size_t pair_mark = line.find(":=");
  const bool is_pair = pair_mark < line.find(": ");
  const std::string_view name = trimmed(line.substr(0, is_pair ? pair_mark : colon));
  const std::string_view value = trimmed(line.substr(is_pair ? pair_mark + 2 : colon + 1));
  const std::string key = is_pair ? lower_case(name) : field_key(name);
  const auto [entry, is_new] = (is_pair ? pairs_ : fields_).emplace(key, value);
  if (!is_new && entry->second != value && (!is_pair || key.starts_with("dwmri_"))) {
    throw file_error(path_, fmt::format("its header gives {} two values", excerpt(name)),
                     "Remove the wrong one");
  }
  in_list_ = !is_pair && key == "datafile" && (value == "LIST" || value.starts_with("LIST "));
}

std::optional<std::string_view> NrrdText::field(std::string_view name) const {
  const auto found = fields_.find(field_key(name));
  return found == fields_.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

std::string_view NrrdText::required_field(std::string_view name) const {
  if (const auto value = field(name)) return *value;
  throw file_error(path_, fmt::format("its header has no '{}' line before its first empty line", name),
                   "Correct the header, or export the file again");
}

std::vector<std::int64_t> NrrdText::integers(std::string_view name) const {
  std::vector<std::int64_t> values;
  for (const std::string_view word : words(required_field(name))) {
    const auto value = parse_integer(word);
    if (!value) throw bad_field(name, "whole numbers");
    values.push_back(*value);
  }
  if (values.empty()) throw bad_field(name, "whole numbers");
  return values;
}

std::vector<std::optional<Vec3>> NrrdText::vectors(std::string_view name) const {
  const std::vector<std::string_view> parts = words(required_field(name), " \t(),");
  std::vector<std::optional<Vec3>> values;
  for (std::size_t next = 0; next < parts.size();) {
    if (lower_case(parts[next]) == "none") {
      values.emplace_back();
      ++next;
      continue;
    }
    Vec3 vector{};
    for (double& component : vector) {
      const auto value = next < parts.size() ? parse_number(parts[next++]) : std::nullopt;
      if (!value) throw bad_field(name, "vectors such as (1,0,0)");
      component = *value;
    }
    // pynrrd writes NaN for none.
    values.push_back(std::ranges::all_of(vector, [](double x) { return std::isnan(x); })
                         ? std::nullopt
                         : std::optional(vector));
  }
  return values;
}

Error NrrdText::bad_field(std::string_view name, std::string_view expected) const {
  return file_error(
      path_,
      fmt::format("its header's '{}' is {}; expected {}", name, excerpt(field(name).value_or("")), expected),
      "Correct the header, or export the file again");
}

}  // namespace tracta::mri

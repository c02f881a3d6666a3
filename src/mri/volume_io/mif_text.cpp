#include "mri/volume_io/mif_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_reader.hpp"
#include "base/io/compression.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kMifCure = "Correct the header, or export the file again";

}  // namespace

MifText::MifText(const Path& path, bool gzipped) : path_(path) {
  ByteReader reader(gzipped ? gunzip(open_file(path)) : open_file(path), 4096);
  const std::string_view first = trimmed(reader.line().value_or(""));
  if (first.find('\r') != std::string_view::npos)
    throw file_error(path, "its lines end in carriage returns alone",
                     "Save it with Unix or Windows line ends");
  const bool is_moved = first.starts_with(kByteOrderMark);
  for (std::size_t number = 2; const auto whole = reader.line(); ++number) {
    if (reader.position() > kMaxHeaderBytes) {
      throw damaged_file_error(path,
                               fmt::format("its header is over the limit of {} MiB", kMaxHeaderBytes >> 20));
    }
    const std::string_view line = trimmed(whole->substr(0, whole->find('#')));
    if (line == "END") {
      if (!is_moved) end_ = reader.position();
      return;
    }
    if (line.empty()) continue;
    const std::size_t colon = line.find(':');
    // The line is not shown, since it may be the rest of a comment that names the patient.
    if (colon == std::string_view::npos)
      throw file_error(path, fmt::format("line {} of its header is neither 'key: value' nor END", number),
                       kMifCure);
    keys_[std::string(trimmed(line.substr(0, colon)))].emplace_back(trimmed(line.substr(colon + 1)));
  }
}

std::string_view MifText::value(std::string_view name) const {
  const std::vector<std::string>& values = values_of(keys_, name);
  if (values.empty()) throw file_error(path_, fmt::format("its header has no '{}' line", name), kMifCure);
  if (std::ranges::count(values, values.front()) != std::ssize(values))
    throw file_error(path_, fmt::format("its header gives '{}' two values", name), "Remove the wrong one");
  return values.front();
}

std::vector<std::vector<double>> MifText::rows(std::string_view name) const {
  std::vector<std::vector<double>> rows;
  for (const std::string& line : values_of(keys_, name)) {
    std::vector<double>& row = rows.emplace_back();
    for (const std::string_view item : mif_items(line)) {
      const auto number = parse_number(item);
      if (!number) {
        throw file_error(
            path_, fmt::format("its header's '{}' has {}; expected a number", name, excerpt(item)), kMifCure);
      }
      row.push_back(*number);
    }
  }
  return rows;
}

Error MifText::bad_key(std::string_view name, std::string_view expected) const {
  const std::vector<std::string>& values = values_of(keys_, name);
  const std::string shown =
      values.size() == 1 ? "is " + excerpt(values[0]) : "has " + count_of(values.size(), "line");
  return file_error(path_, fmt::format("its header's '{}' {}; expected {}", name, shown, expected), kMifCure);
}

std::vector<std::string_view> mif_items(std::string_view value) { return words(value, ", \t"); }

}  // namespace tracta::mri

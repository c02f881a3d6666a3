#include "mri/tract_io/fibre_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/utf8.hpp"
#include "tracta/shard.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kPropertyComment = "#: ";

/// The last two tie a file to its weights and scalars, which a changed copy no longer matches.
bool describes_one_tck_file(std::string_view key) {
  constexpr std::array<std::string_view, 5> kKeys{"datatype", "file", "count", "total_count", "timestamp"};
  return std::ranges::count(kKeys, lower_case(key)) > 0;
}

std::string property_value(const FibreHeader& header, std::string_view key) {
  const auto found = std::ranges::find(header.properties, key, &FibreProperties::value_type::first);
  return found == header.properties.end() ? "" : found->second;
}

/// Nothing for a file that is not a shard.
std::optional<Shard> shard_in(const FibreHeader& header) {
  const std::string text = property_value(header, kShardProperty);
  const std::vector<std::string_view> parts = split(text, '/');
  const std::int64_t index = parse_integer(parts.front()).value_or(0);
  const std::int64_t count = parse_integer(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 1 || index > count || !std::in_range<std::uint32_t>(count))
    return std::nullopt;
  return Shard{static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(count)};
}

}  // namespace

std::vector<std::string> property_lines(const FibreProperties& properties) {
  std::vector<std::string> lines;
  for (auto [key, value] : properties) {
    for (std::string* text : {&key, &value}) {
      std::ranges::replace_if(*text, [](unsigned char byte) { return byte < ' ' && byte != '\t'; }, ' ');
      *text = valid_utf8(trimmed(*text), BadBytes::mark);
    }
    std::ranges::replace(key, ':', '_');
    if (!key.empty() && !describes_one_tck_file(key)) lines.push_back(fmt::format("{}: {}", key, value));
  }
  return lines;
}

void add_property_line(FibreProperties& properties, std::string_view line) {
  const std::size_t colon = line.find(':');
  const std::string_view key = trimmed(line.substr(0, colon));
  if (colon != std::string_view::npos && !describes_one_tck_file(key))
    properties.emplace_back(key, trimmed(line.substr(colon + 1)));
}

std::string property_comments(const FibreProperties& properties) {
  std::string text;
  for (const std::string& line : property_lines(properties))
    text += fmt::format("{}{}\n", kPropertyComment, line);
  return text;
}

FibreProperties peek_property_comments(ByteReader& input) {
  FibreProperties properties;
  if (!input.peek(kPropertyComment.size()).starts_with(kPropertyComment)) return properties;
  std::string_view text = input.peek(std::size_t{1} << 20);
  while (text.starts_with(kPropertyComment)) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) break;
    add_property_line(properties, text.substr(0, end).substr(kPropertyComment.size()));
    text.remove_prefix(end + 1);
  }
  return properties;
}

void warn_if_shard(const Path& path, const FibreHeader& header, const Execution& execution) {
  const Shard shard = shard_in(header).value_or(Shard{});
  if (shard.count == 1) return;
  warn(execution,
       fmt::format("{}: it is only shard {} of {}. For the whole run, join them with `tracta tracts merge`.",
                   path.string(), shard.index, shard.count));
}

std::vector<std::size_t> joining_order(std::span<const Path> paths, std::span<const FibreHeader> headers) {
  // For each run and count of shards, the file of each shard.
  std::map<std::pair<std::string, std::uint32_t>, std::map<std::uint32_t, std::size_t>> runs;
  const auto run_of = [&](std::size_t file) -> auto& {
    return runs[{property_value(headers[file], kRunProperty), shard_in(headers[file])->count}];
  };
  for (std::size_t file = 0; file < headers.size(); ++file) {
    const std::optional<Shard> shard = shard_in(headers[file]);
    if (!shard) continue;
    if (const auto [first, is_new] = run_of(file).emplace(shard->index, file); !is_new) {
      throw file_error(paths[file],
                       fmt::format("it is shard {} of {}, as {} is", shard->index, shard->count,
                                   paths[first->second].string()),
                       "Give each shard once");
    }
  }
  std::vector<std::size_t> order;
  for (std::size_t file = 0; file < headers.size(); ++file) {
    const std::optional<Shard> shard = shard_in(headers[file]);
    if (!shard) {
      order.push_back(file);
      continue;
    }
    auto& run = run_of(file);
    // An empty run has been placed already.
    if (!run.empty() && run.size() < shard->count) {
      std::uint32_t missing = 1;
      while (run.contains(missing)) ++missing;
      throw file_error(
          paths[file],
          fmt::format(
              "it is shard {} of {}, and shard {} of its run is missing{}", shard->index, shard->count,
              missing,
              runs.size() > 1 ? "; some of the other files come from another input or other settings" : ""),
          "Give every shard of the run");
    }
    for (const auto& [index, member] : std::exchange(run, {})) order.push_back(member);
  }
  return order;
}

void forget_shard(FibreHeader& header) {
  std::erase_if(header.properties, [](const auto& property) {
    return property.first == kShardProperty || property.first == kRunProperty;
  });
}

}  // namespace tracta::mri

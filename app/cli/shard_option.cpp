#include "app/cli/shard_option.hpp"

#include <fmt/core.h>

#include "base/core/text.hpp"

namespace tracta::app {

Parameter shard_parameter(std::string_view items) {
  return {"--shard", "I/N", fmt::format("Do only part I of N of the {}, with I from 1", items)};
}

Shard shard_of(const Arguments& arguments) {
  constexpr std::int64_t kMaxShards = 1'000'000;
  if (!arguments.given("--shard")) return {};
  const std::string& text = arguments.text("--shard");
  const std::vector<std::string_view> parts = split(text, '/');
  const std::int64_t index = parse_integer(trimmed(parts.front())).value_or(0);
  const std::int64_t count = parse_integer(trimmed(parts.back())).value_or(0);
  if (parts.size() != 2 || index < 1 || index > count || count > kMaxShards) {
    throw UsageError(fmt::format("--shard takes I/N, with I from 1 to N and N up to {}, such as 2/8, not {}.",
                                 kMaxShards, excerpt(text)));
  }
  return {static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(count)};
}

}  // namespace tracta::app

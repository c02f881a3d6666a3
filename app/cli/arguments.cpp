#include "app/cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "tracta/error.hpp"

namespace tracta::app {

void Arguments::add(const Parameter& parameter, std::vector<std::string> values) {
  const bool is_flag = parameter.name.starts_with('-') && parameter.value.empty();
  if (!is_flag && std::ranges::count(values, "") > 0) throw UsageError(parameter.name + " is empty.");
  entries_[parameter.name] = {parameter, std::move(values)};
  if (given(parameter.name) && !parameter.choices.empty()) choice_index(parameter.name);
}

const Arguments::Entry& Arguments::entry(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) throw std::logic_error(fmt::format("{} is not declared", name));
  return found->second;
}

bool Arguments::given(std::string_view name) const { return entries_.contains(name) && !texts(name).empty(); }

const std::vector<std::string>& Arguments::texts(std::string_view name) const { return entry(name).values; }

const std::string& Arguments::text(std::string_view name) const {
  const Entry& found = entry(name);
  return found.values.empty() ? found.parameter.default_value : found.values.back();
}

double Arguments::number(std::string_view name, const Bounds& bounds) const {
  const double value = parse_number(text(name)).value_or(NAN);
  if (value <= bounds.high && (bounds.excludes_low ? value > bounds.low : value >= bounds.low)) return value;
  const std::string upper = bounds.high < Bounds{}.high ? fmt::format(" up to {}", bounds.high) : "";
  throw UsageError(fmt::format("{} takes a number {} {}{}, not {}.", name,
                               bounds.excludes_low ? "above" : "from", bounds.low, upper,
                               excerpt(text(name))));
}

std::uint64_t Arguments::integer(std::string_view name, std::uint64_t low, std::uint64_t high) const {
  const std::int64_t value = parse_integer(text(name)).value_or(-1);
  const auto whole = static_cast<std::uint64_t>(value);
  if (value >= 0 && whole >= low && whole <= high) return whole;
  const std::string upper =
      high < std::numeric_limits<std::int64_t>::max() ? fmt::format(" to {}", high) : " up";
  throw UsageError(
      fmt::format("{} takes a whole number from {}{}, not {}.", name, low, upper, excerpt(text(name))));
}

std::size_t Arguments::choice_index(std::string_view name) const {
  const std::vector<std::string>& choices = entry(name).parameter.choices;
  const auto found = std::ranges::find(choices, lower_case(text(name)));
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  throw UsageError(
      fmt::format("{} takes one of {}, not {}.", name, fmt::join(choices, ", "), excerpt(text(name))));
}

}  // namespace tracta::app

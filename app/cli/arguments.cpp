#include "app/cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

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
  return parse_bounded(name, text(name), bounds);
}

std::uint64_t Arguments::integer(std::string_view name, std::uint64_t low, std::uint64_t high) const {
  return parse_whole(name, text(name), low, high);
}

std::size_t Arguments::choice_index(std::string_view name) const {
  const std::vector<std::string>& choices = entry(name).parameter.choices;
  return parse_choice(name, text(name), std::vector<std::string_view>(choices.begin(), choices.end()));
}

}  // namespace tracta::app

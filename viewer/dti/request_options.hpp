#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "base/core/option_table.hpp"

namespace tracta::viewer {

/// Sets those of the table's options that the request names. Throws UsageError for one that is amiss.
template <class Options>
void read_options(const nlohmann::json& request, OptionTable<Options> table, Options& options) {
  for (const Option<Options>& option : table) {
    const std::string name(option.name);
    if (!request.contains(name)) continue;
    const nlohmann::json& value = request[name];
    const bool is_choice = value.is_string() && !option.choices.empty();
    option.set(options, name,
               is_choice           ? value.get<std::string>()
               : value.is_number() ? value.dump()
                                   : value.type_name());
  }
}

}  // namespace tracta::viewer

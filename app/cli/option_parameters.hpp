// A table of options as a command's parameters.
#pragma once

#include "app/cli/arguments.hpp"
#include "base/core/option_table.hpp"

namespace tracta::app {

template <class Options>
Parameters parameters_of(OptionTable<Options> table) {
  Parameters parameters;
  for (const Option<Options>& option : table) {
    parameters.push_back({option.flag(),
                          std::string(option.value),
                          std::string(option.help),
                          option.text({}),
                          {option.choices.begin(), option.choices.end()}});
  }
  return parameters;
}

/// With the default for each that was not given, or that the command lacks.
template <class Options>
Options options_of(OptionTable<Options> table, const Arguments& arguments) {
  Options options;
  for (const Option<Options>& option : table) {
    const std::string flag = option.flag();
    if (arguments.given(flag)) option.set(options, flag, arguments.text(flag));
  }
  return options;
}

}  // namespace tracta::app

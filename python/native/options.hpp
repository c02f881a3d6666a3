// Keyword arguments through a table of options.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <map>
#include <string>

#include "base/core/option_table.hpp"

namespace tracta::python {

/// Each value as text, by its option's name.
using OptionTexts = std::map<std::string, std::string>;

template <class Options>
Options options_of(OptionTable<Options> table, const OptionTexts& given) {
  Options options;
  for (const auto& [name, text] : given) {
    const auto option = std::ranges::find(table, name, &OptionRule::name);
    if (option == table.end())
      throw nanobind::type_error(("unexpected keyword argument '" + name + "'").c_str());
    option->set(options, name, text);
  }
  return options;
}

/// The text for `help()` of each option, by its name.
template <class Options>
nanobind::dict help_of(OptionTable<Options> table) {
  nanobind::dict help;
  for (const Option<Options>& option : table) {
    const std::string usual = option.text({});
    help[std::string(option.name).c_str()] =
        (std::string(option.help) + (usual.empty() ? "" : " (default: " + usual + ")")).c_str();
  }
  return help;
}

}  // namespace tracta::python

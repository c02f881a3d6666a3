// A command declares its parameters once. Parsing and help both come from that declaration.
#pragma once

#include <string>
#include <vector>

namespace tracta::app {

class Session;

struct Parameter {
  /// "--mask" or "-o" for an option; "DWI" for an argument by position.
  std::string name;
  /// What help calls an option's value. An option without one is a flag.
  std::string value;
  std::string help;
  /// The value where the user gives none.
  std::string default_value;
  /// The only values allowed, if there are any.
  std::vector<std::string> choices;
  bool required = false;
  bool repeats = false;

  bool is_option() const { return name.starts_with('-'); }
  /// The choices, with bars between, or else `value`.
  std::string value_name() const {
    std::string listed;
    for (const std::string& choice : choices) listed += (listed.empty() ? "" : "|") + choice;
    return choices.empty() ? value : listed;
  }
  /// An option takes one value each time that it is given, unless its help shows "VALUE...".
  bool takes_several() const { return repeats && (!is_option() || value.ends_with("...")); }
  std::string full_help() const {
    return help + (default_value.empty() ? "" : " (default: " + default_value + ")") +
           (repeats && !takes_several() ? " (may be repeated)" : "");
  }
};

using Parameters = std::vector<Parameter>;

inline Parameters operator+(Parameters first, const Parameters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Command {
  /// As typed, such as "dti fit".
  std::string name;
  std::string summary;
  /// A whole command line.
  std::string example;
  /// Beside those that every command takes.
  Parameters parameters;
  void (*run)(Session&) = nullptr;
};

/// The first word of commands such as "dti fit".
struct CommandGroup {
  std::string name;
  std::string summary;
};

}  // namespace tracta::app

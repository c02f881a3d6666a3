#pragma once

#include <optional>
#include <span>

#include "app/cli/arguments.hpp"
#include "app/cli/command.hpp"

namespace tracta::app {

struct Invocation {
  const Command* command = nullptr;
  Arguments arguments;
  /// Every word after the program's name.
  std::vector<std::string> words;
};

/// Throws UsageError for a wrong command line. Returns nothing where it printed help or the version.
std::optional<Invocation> parse_command_line(std::span<const CommandGroup> groups,
                                             std::span<const Command> commands, const Parameters& common,
                                             std::span<char*> argv);

}  // namespace tracta::app

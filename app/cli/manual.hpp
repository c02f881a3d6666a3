// The commands' declarations, as the pages and the script that are installed with the program.
#pragma once

#include <string>
#include <vector>

#include "app/cli/command.hpp"

namespace tracta::app {

struct Manual {
  std::vector<Command> commands;
  /// The options of every command.
  Parameters common;
};

std::string markdown_reference(const Manual& manual);
/// In roff, for section 1.
std::string man_page(const Manual& manual);
std::string bash_completion(const Manual& manual);

}  // namespace tracta::app

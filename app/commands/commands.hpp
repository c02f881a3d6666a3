// Every command. Each is defined in the file of its name.
#pragma once

#include <vector>

#include "app/command.hpp"

namespace tracta::app {

std::vector<CommandGroup> command_groups();
std::vector<Command> all_commands();

}  // namespace tracta::app

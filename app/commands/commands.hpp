// Every command. Each is defined in the file of its name.
#pragma once

#include <vector>

#include "app/command.hpp"

namespace tracta::app {

std::vector<CommandGroup> command_groups();
std::vector<Command> all_commands();

Command bench_command();
Command devices_command();
Command selftest_command();

}  // namespace tracta::app

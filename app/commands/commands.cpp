#include "app/commands/commands.hpp"

namespace tracta::app {

std::vector<CommandGroup> command_groups() {
  return {
      {"dti", "Tensor maps and fibres from a diffusion scan"},
  };
}

std::vector<Command> all_commands() { return {devices_command()}; }

}  // namespace tracta::app

#include "app/commands/commands.hpp"

namespace tracta::app {

std::vector<CommandGroup> command_groups() {
  return {
      {"dti", "Tensor maps and fibres from a diffusion scan"},
  };
}

std::vector<Command> all_commands() {
  // One a line, in the order of the help.
  // clang-format off
  return {
      demo_command(),
      info_command(),
      dti_run_command(),
      dti_fit_command(),
      dti_track_command(),
      dti_check_command(),
      flow_command(),
      devices_command(),
  };
  // clang-format on
}

}  // namespace tracta::app

#include "app/commands.hpp"

namespace tracta::app {

Command warp_command() { return {"warp", "", "tracta warp"}; }

}  // namespace tracta::app

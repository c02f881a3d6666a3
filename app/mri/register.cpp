#include "app/commands.hpp"

namespace tracta::app {

Command register_command() { return {"register", "", "tracta register"}; }

}  // namespace tracta::app

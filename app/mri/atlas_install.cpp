#include "app/commands.hpp"

namespace tracta::app {

Command atlas_install_command() { return {"atlas install", "", "tracta atlas install"}; }

}  // namespace tracta::app

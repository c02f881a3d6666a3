#include "app/commands.hpp"

namespace tracta::app {

Command run_command() { return {"run", "", "tracta run"}; }

}  // namespace tracta::app

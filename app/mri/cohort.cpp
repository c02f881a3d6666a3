#include "app/commands.hpp"

namespace tracta::app {

Command cohort_command() { return {"cohort", "", "tracta cohort"}; }

}  // namespace tracta::app

#include "app/commands.hpp"

namespace tracta::app {

Command dwi_bundles_command() { return {"dwi bundles", "", "tracta dwi bundles"}; }

}  // namespace tracta::app

#include "app/commands.hpp"

namespace tracta::app {

Command tracts_connectome_command() {
  return {"tracts connectome", "", "tracta tracts connectome", {}, [](Session&) {}};
}

}  // namespace tracta::app

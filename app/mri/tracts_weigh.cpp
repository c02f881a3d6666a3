#include "app/commands.hpp"

namespace tracta::app {

Command tracts_weigh_command() {
  return {"tracts weigh", "", "tracta tracts weigh", {}, [](Session&) {}};
}

}  // namespace tracta::app

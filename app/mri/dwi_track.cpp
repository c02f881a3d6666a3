#include "app/commands.hpp"

namespace tracta::app {

Command dwi_track_command() {
  return {"dwi track", "", "tracta dwi track", {}, [](Session&) {}};
}

}  // namespace tracta::app

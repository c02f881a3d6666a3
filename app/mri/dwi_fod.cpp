#include "app/commands.hpp"

namespace tracta::app {

Command dwi_fod_command() {
  return {"dwi fod", "", "tracta dwi fod", {}, [](Session&) {}};
}

}  // namespace tracta::app

#include "app/commands.hpp"

namespace tracta::app {

Command dwi_kurtosis_command() {
  return {"dwi kurtosis", "", "tracta dwi kurtosis", {}, [](Session&) {}};
}

}  // namespace tracta::app

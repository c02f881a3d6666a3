#include "device/host_form.hpp"

namespace tracta {

HostForm choose_host_form(const Execution& execution) {
  const Placement placement = place_job(execution);
  if (!placement.devices.empty()) throw Error("this computation runs on the CPU only. Give --device cpu.");
  return *placement.host;
}

}  // namespace tracta

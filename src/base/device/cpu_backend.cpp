#include "base/device/cpu_backend.hpp"

namespace tracta {

HostForm choose_host_form(const Execution& execution) {
  return place_job(execution).host.value_or(HostForm::simd);
}

}  // namespace tracta

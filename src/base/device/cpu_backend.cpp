#include "base/device/cpu_backend.hpp"

namespace tracta {

CpuBackend choose_cpu_backend(const Execution& execution) {
  return place_job(execution).host.value_or(CpuBackend::simd);
}

}  // namespace tracta

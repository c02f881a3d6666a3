#include "base/device/backend.hpp"

namespace tracta {

Discovery discover_cuda() {
  return {.obstacle = {"this build has no CUDA kernels, since it was made without nvcc",
                       "Install the CUDA toolkit and run scripts/build again, or use OpenCL", true}};
}

}  // namespace tracta

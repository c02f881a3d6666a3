#include "app/tools/selftest_list.hpp"

#include "base/device/placement.hpp"
#include "base/device/registry.hpp"
#include "capsule/classify/selftest.hpp"
#include "dna/search/selftest.hpp"
#include "mri/dti/selftest.hpp"
#include "mri/tracking/selftest.hpp"
#include "picture/histogram/selftest.hpp"

#include "base/core/progress.hpp"

namespace tracta::app {

std::vector<SelfTests> all_selftests(std::uint64_t gpu_memory_bytes) {
  return {mri::fit_selftests(), mri::tracking_selftests(), picture::histogram_selftests(),
          capsule::capsule_selftests(), dna::dna_selftests(dna::benchmark_bases(gpu_memory_bytes))};
}

std::vector<std::string> devices_under_test(const Session& session) {
  if (!is_automatic(session.execution())) return place_job(session.execution()).names();
  std::vector<std::string> names{std::string(device_name(CpuBackend::simd))};
  for (const Api api : {Api::cuda, Api::opencl}) {
    for (const FoundDevice& found : discover(api).devices) {
      if (!found.obstacle) names.push_back(found.info.name);
    }
  }
  return names;
}

Execution execution_on(const Session& session, std::string device) {
  Execution execution = without_progress(session.execution());
  execution.device = std::move(device);
  return execution;
}

void print_row(const Session& session, std::string_view row) {
  if (!session.arguments().given("--json"))
    print(std::string(row.substr(0, row.find_last_not_of(' ') + 1)) + "\n");
}

}  // namespace tracta::app

// libFuzzer's entry points. TRACTA_FUZZ_TARGET names the target; without it the names are printed.
// Where TRACTA_FUZZ_CORPUS names a folder, the target's seeds are first written there.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "fuzz/targets.hpp"

namespace {

const tracta::fuzz::Target* chosen_target = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const name = std::getenv("TRACTA_FUZZ_TARGET");
  for (const tracta::fuzz::Target& target : tracta::fuzz::all_targets()) {
    if (name == nullptr) fmt::print("{}\n", target.name);
    if (name != nullptr && target.name == name) chosen_target = &target;
  }
  if (name == nullptr) std::exit(0);
  if (chosen_target == nullptr) {
    fmt::print(stderr, "There is no target named {}.\n", name);
    std::exit(2);
  }
  if (const char* const corpus = std::getenv("TRACTA_FUZZ_CORPUS")) {
    int count = 0;
    for (const std::string& seed : tracta::fuzz::seeds_for(name)) {
      std::ofstream(fmt::format("{}/seed-{}", corpus, ++count), std::ios::binary) << seed;
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  tracta::fuzz::accepts(*chosen_target, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}

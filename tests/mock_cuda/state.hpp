// What the mock driver knows, and the rules that it holds its caller to.
#pragma once

#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace mock_cuda {

/// The exit status of a process that broke a rule.
constexpr int kMisuse = 98;
/// Device addresses start here, where the host cannot read them.
constexpr CUdeviceptr kFirstAddress = 0x7100'0000'0000'0000;

inline void require(bool holds, std::string_view rule) {
  if (holds) return;
  std::fprintf(stderr, "mock libcuda: %s\n", std::string(rule).c_str());
  _exit(kMisuse);
}

inline long setting(const char* name, long fallback) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stol(text) : fallback;
}

inline std::size_t device_memory() {
  return static_cast<std::size_t>(setting("MOCK_CUDA_MEMORY_MIB", 1024)) << 20;
}

struct Context {
  int retained = 0;
  std::size_t allocated = 0;
  /// A fault in a kernel fails every later call.
  CUresult lost = CUDA_SUCCESS;
};

/// Anything that belongs to a context, and must be given back.
struct Resource {
  virtual ~Resource() = default;
  Context* context = nullptr;
};

struct Allocation : Resource {
  std::vector<char> bytes;
  bool is_pinned = false;
};

/// Its holders are the driver's table and the work that has not yet been waited for.
using AllocationPointer = std::shared_ptr<Allocation>;

/// Work is put off until someone waits for it, which is the latest that a real device may do it.
struct Stream : Resource {
  void run_until(std::size_t end) {
    for (; done < end; ++done) {
      waiting.front()();
      waiting.pop_front();
    }
  }
  std::size_t submitted() const { return done + waiting.size(); }

  std::deque<std::function<void()>> waiting;
  std::size_t done = 0;
};

struct Marker : Resource {
  std::shared_ptr<Stream> stream;
  std::size_t place = 0;
};

struct Function {
  Context* context = nullptr;
  /// For each parameter, whether it has the size of an address.
  std::vector<bool> is_wide;
};

struct Module : Resource {
  std::string_view image;
  std::map<std::string, Function> functions;
};

struct Driver {
  ~Driver() {
    require(allocations.empty(), "memory was leaked");
    require(resources.empty(), "a stream, an event or a module was leaked");
    for (const auto& [device, context] : contexts) require(context.retained == 0, "a context was leaked");
    if (const char* const path = std::getenv("MOCK_CUDA_CALLS")) {
      std::ofstream file(path);
      for (const auto& [name, count] : calls) file << name << ' ' << count << '\n';
    }
  }

  /// MOCK_CUDA_FAIL is "FUNCTION N STATUS": that function fails from its Nth call on.
  CUresult injected_failure(const std::string& function) {
    const long call = ++calls[function];
    const char* const plan = std::getenv("MOCK_CUDA_FAIL");
    if (plan == nullptr || !std::string_view(plan).starts_with(function + " ")) return CUDA_SUCCESS;
    char* rest = nullptr;
    const long first = std::strtol(plan + function.size(), &rest, 10);
    return call >= first ? static_cast<CUresult>(std::strtol(rest, nullptr, 10)) : CUDA_SUCCESS;
  }

  std::mutex mutex;
  bool initialised = false;
  std::map<CUdevice, Context> contexts;
  std::map<CUdeviceptr, AllocationPointer> allocations;
  CUdeviceptr next_address = kFirstAddress;
  std::map<const void*, std::shared_ptr<Resource>> resources;
  std::map<std::string, long> calls;
};

}  // namespace mock_cuda

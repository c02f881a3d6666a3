// Devices of NVIDIA's driver API.
#include <cuda.h>
#include <fmt/core.h>

#include <array>
#include <map>
#include <mutex>

#include "base/device/backend.hpp"
#include "base/device/dialect.h"
#include "base/device/shared_library.hpp"

namespace tracta {
namespace {

/// The oldest architecture in the fatbins, as ten times the compute capability.
constexpr int kOldestArchitecture = TRACTA_OLDEST_CUDA_ARCHITECTURE;

struct CudaApi {
  SharedLibrary library{"libcuda.so.1"};
  TRACTA_IMPORT(cuDriverGetVersion);
  TRACTA_IMPORT(cuInit);
  TRACTA_IMPORT(cuGetErrorName);
  TRACTA_IMPORT(cuGetErrorString);
  TRACTA_IMPORT(cuDeviceGetCount);
  TRACTA_IMPORT(cuDeviceGet);
  TRACTA_IMPORT(cuDeviceGetName);
  TRACTA_IMPORT(cuDeviceGetAttribute);
  TRACTA_IMPORT(cuDeviceTotalMem);
  TRACTA_IMPORT(cuDevicePrimaryCtxRetain);
  TRACTA_IMPORT(cuDevicePrimaryCtxRelease);
  TRACTA_IMPORT(cuCtxPushCurrent);
  TRACTA_IMPORT(cuCtxPopCurrent);
  TRACTA_IMPORT(cuModuleLoadData);
  TRACTA_IMPORT(cuModuleUnload);
  TRACTA_IMPORT(cuModuleGetFunction);
  TRACTA_IMPORT(cuMemAlloc);
  TRACTA_IMPORT(cuMemFree);
  TRACTA_IMPORT(cuMemHostAlloc);
  TRACTA_IMPORT(cuMemFreeHost);
  TRACTA_IMPORT(cuMemcpyHtoDAsync);
  TRACTA_IMPORT(cuMemcpyDtoHAsync);
  TRACTA_IMPORT(cuMemcpyDtoDAsync);
  TRACTA_IMPORT(cuLaunchKernel);
  TRACTA_IMPORT(cuStreamCreate);
  TRACTA_IMPORT(cuStreamSynchronize);
  TRACTA_IMPORT(cuStreamDestroy);
  TRACTA_IMPORT(cuEventCreate);
  TRACTA_IMPORT(cuEventRecord);
  TRACTA_IMPORT(cuEventSynchronize);
  TRACTA_IMPORT(cuEventElapsedTime);
  TRACTA_IMPORT(cuEventDestroy);
};

const CudaApi& cuda() {
  static const CudaApi& api = *new CudaApi;
  return api;
}

std::string cuda_cause(CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  cuda().cuGetErrorName(result, &name);
  cuda().cuGetErrorString(result, &text);
  if (name == nullptr || text == nullptr) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

std::string_view cuda_cure(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return kCureForMemory;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return "Update the NVIDIA driver, or give --device cpu";
    default:
      return kCureForFault;
  }
}

class CudaDevice final : public DeviceBackend {
 public:
  CudaDevice(CUdevice device, std::string label) : device_(device), label_(std::move(label)) {
    check(cuda().cuDevicePrimaryCtxRetain(&context_, device_), "start");
  }
  ~CudaDevice() override {
    for (const auto& [program, module] : modules_) attempt(cuda().cuModuleUnload, module);
    cuda().cuDevicePrimaryCtxRelease(device_);
  }

  std::unique_ptr<Block> allocate(Memory memory, std::size_t bytes) override;
  std::unique_ptr<QueueBackend> make_queue() override;

  /// Makes a call in this device's context, and leaves the thread's own context as it was: a program that
  /// uses Tracta as a library may have one.
  template <class Function, class... Arguments>
  CUresult attempt(Function* function, Arguments... arguments) const {
    if (const CUresult pushed = cuda().cuCtxPushCurrent(context_); pushed != CUDA_SUCCESS) return pushed;
    const CUresult result = function(arguments...);
    CUcontext popped = nullptr;
    cuda().cuCtxPopCurrent(&popped);
    return result;
  }

  /// `action` completes "cannot ...".
  template <class Function, class... Arguments>
  void call(std::string_view action, Function* function, Arguments... arguments) const {
    check(attempt(function, arguments...), action);
  }

  CUfunction function(const Program& program, const char* name) {
    const std::scoped_lock lock(modules_mutex_);
    if (!modules_.contains(&program)) {
      CUmodule module = nullptr;
      call(fmt::format("load the kernels of {}", program.name), cuda().cuModuleLoadData, &module,
           program.fatbin);
      modules_[&program] = module;
    }
    CUfunction found = nullptr;
    call(fmt::format("find the kernel {}", name), cuda().cuModuleGetFunction, &found, modules_[&program],
         name);
    return found;
  }

 private:
  void check(CUresult result, std::string_view action) const {
    if (result == CUDA_SUCCESS) return;
    throw DeviceError(label_, fmt::format("cannot {}: {}", action, cuda_cause(result)), cuda_cure(result));
  }

  CUdevice device_;
  std::string label_;
  CUcontext context_ = nullptr;
  std::mutex modules_mutex_;
  std::map<const Program*, CUmodule> modules_;
};

struct CudaBlock final : Block {
  explicit CudaBlock(const CudaDevice& owner) : device(owner) {}
  ~CudaBlock() override {
    if (host != nullptr) device.attempt(cuda().cuMemFreeHost, host);
    if (handle != 0) device.attempt(cuda().cuMemFree, handle);
  }

  const CudaDevice& device;
};

class CudaEvent final : public Event {
 public:
  explicit CudaEvent(const CudaDevice& device) : device_(device) {
    // A waiting thread sleeps, and leaves its core to those that are filling pinned memory.
    device_.call("make an event", cuda().cuEventCreate, &event_, CU_EVENT_BLOCKING_SYNC);
  }
  ~CudaEvent() override { device_.attempt(cuda().cuEventDestroy, event_); }

  void record(CUstream stream) { device_.call("record an event", cuda().cuEventRecord, event_, stream); }
  void wait() override { device_.call("finish its work", cuda().cuEventSynchronize, event_); }
  double seconds_since(const Event& earlier) const override {
    float milliseconds = 0;
    device_.call("read its clock", cuda().cuEventElapsedTime, &milliseconds,
                 static_cast<const CudaEvent&>(earlier).event_, event_);
    return milliseconds / 1000.0;
  }

 private:
  const CudaDevice& device_;
  CUevent event_ = nullptr;
};

class CudaQueue final : public QueueBackend {
 public:
  explicit CudaQueue(CudaDevice& device) : device_(device) {
    device_.call("make a queue", cuda().cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  }
  ~CudaQueue() override {
    device_.attempt(cuda().cuStreamSynchronize, stream_);
    device_.attempt(cuda().cuStreamDestroy, stream_);
  }

  void upload(const Block& from, const Block& to, std::size_t to_offset, std::size_t bytes) override {
    device_.call("upload", cuda().cuMemcpyHtoDAsync, to.handle + to_offset, from.host, bytes, stream_);
  }
  void download(const Block& from, const Block& to, std::size_t bytes) override {
    device_.call("download", cuda().cuMemcpyDtoHAsync, to.host, from.handle, bytes, stream_);
  }
  void copy(const Block& from, const Block& to, std::size_t bytes) override {
    device_.call("copy a buffer", cuda().cuMemcpyDtoDAsync, to.handle, from.handle, bytes, stream_);
  }
  void launch(const Program& program, const char* kernel, std::size_t groups,
              std::span<const KernelArgument> arguments) override {
    std::vector<void*> values;
    for (const KernelArgument& argument : arguments) values.push_back(const_cast<void*>(argument.value));
    device_.call(fmt::format("launch the kernel {}", kernel), cuda().cuLaunchKernel,
                 device_.function(program, kernel), static_cast<unsigned>(groups), 1, 1, GROUP_SIZE, 1, 1, 0,
                 stream_, values.data(), nullptr);
  }
  std::unique_ptr<Event> mark() override {
    auto event = std::make_unique<CudaEvent>(device_);
    event->record(stream_);
    return event;
  }

 private:
  CudaDevice& device_;
  CUstream stream_ = nullptr;
};

std::unique_ptr<Block> CudaDevice::allocate(Memory memory, std::size_t bytes) {
  auto block = std::make_unique<CudaBlock>(*this);
  void* host = nullptr;
  CUdeviceptr address = 0;
  if (memory == Memory::pinned) {
    call(allocation_action(memory, bytes), cuda().cuMemHostAlloc, &host, bytes, 0);
  } else {
    call(allocation_action(memory, bytes), cuda().cuMemAlloc, &address, bytes);
  }
  block->host = host;
  block->handle = address;
  return block;
}

std::unique_ptr<QueueBackend> CudaDevice::make_queue() { return std::make_unique<CudaQueue>(*this); }

std::string cuda_version_text(int version) {
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

FoundDevice describe_cuda_device(int ordinal, int driver_version) {
  FoundDevice found{{.name = fmt::format("cuda:{}", ordinal),
                     .driver = cuda_version_text(driver_version),
                     .is_nvidia = true}};
  const auto note = [&](CUresult result) {
    if (result == CUDA_SUCCESS || found.obstacle) return;
    found.obstacle = {"it does not answer: " + cuda_cause(result), "Check it with nvidia-smi"};
  };
  CUdevice device = 0;
  note(cuda().cuDeviceGet(&device, ordinal));
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    note(cuda().cuDeviceGetAttribute(&value, which, device));
    return value;
  };
  std::array<char, 256> model{};
  note(cuda().cuDeviceGetName(model.data(), model.size() - 1, device));
  std::size_t memory = 0;
  note(cuda().cuDeviceTotalMem(&memory, device));

  DeviceInfo& info = found.info;
  info.model = model.data();
  info.memory_bytes = info.largest_buffer_bytes = memory;
  info.threads = static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) *
                 static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR));
  const int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const int minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (!found.obstacle && 10 * major + minor < kOldestArchitecture) {
    found.obstacle = {fmt::format("its compute capability is {}.{}, and the kernels need {}.{}", major, minor,
                                  kOldestArchitecture / 10, kOldestArchitecture % 10),
                      "Reach it through OpenCL instead"};
  }
  found.open = [device, label = info.label()] { return std::make_unique<CudaDevice>(device, label); };
  return found;
}

}  // namespace

Discovery discover_cuda() {
  const CudaApi& api = cuda();
  if (!api.library.is_loaded()) {
    return {.obstacle = {"there is no NVIDIA driver (" + api.library.failure() + ")",
                         "Install it, or choose another of `tracta devices`", true}};
  }
  int version = 0;
  if (api.cuDriverGetVersion != nullptr) api.cuDriverGetVersion(&version);
  // A driver runs the machine code of every toolkit of its own major version.
  if ((version > 0 && version / 1000 < CUDA_VERSION / 1000) || !api.library.failure().empty()) {
    return {.obstacle = {fmt::format("the NVIDIA driver is too old: it offers {}, and this build needs {}",
                                     cuda_version_text(version), cuda_version_text(CUDA_VERSION)),
                         "Update the driver, build with an older nvcc, or use OpenCL"}};
  }
  int count = 0;
  CUresult result = api.cuInit(0);
  if (result == CUDA_SUCCESS) result = api.cuDeviceGetCount(&count);
  if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY ||
      (result == CUDA_SUCCESS && count == 0)) {
    return {.obstacle = {"the NVIDIA driver sees no GPU", "Check nvidia-smi and CUDA_VISIBLE_DEVICES", true}};
  }
  if (result != CUDA_SUCCESS) {
    return {
        .obstacle = {"the NVIDIA driver does not start: " + cuda_cause(result), "Check it with nvidia-smi"}};
  }
  Discovery discovery;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    discovery.devices.push_back(describe_cuda_device(ordinal, version));
  }
  return discovery;
}

}  // namespace tracta

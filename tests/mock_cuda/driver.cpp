// A libcuda.so.1 for tests. It runs no kernels, so their outputs stay zero. It ends the process when its
// caller breaks a rule of the driver API, and fails on request. It is set up through the environment:
// MOCK_CUDA_DEVICES, MOCK_CUDA_VERSION, MOCK_CUDA_CAPABILITY, MOCK_CUDA_MEMORY_MIB and MOCK_CUDA_FAIL.
// At exit it writes how often each function was called to the file MOCK_CUDA_CALLS.
#include <algorithm>
#include <cstring>

#include "state.hpp"

using namespace mock_cuda;

namespace {

Driver driver;
thread_local std::vector<Context*> context_stack;

Context& current() {
  require(!context_stack.empty() && context_stack.back()->retained > 0, "no context is current");
  return *context_stack.back();
}

/// A call that needs no context.
CUresult plain_call(const char* name, const std::function<void()>& body) {
  const std::scoped_lock lock(driver.mutex);
  require(driver.initialised, "a call came before cuInit");
  const CUresult failure = driver.injected_failure(name);
  if (failure == CUDA_SUCCESS) body();
  return failure;
}

CUresult context_call(const char* name, const std::function<void()>& body) {
  const std::scoped_lock lock(driver.mutex);
  Context& context = current();
  if (context.lost != CUDA_SUCCESS) return context.lost;
  const CUresult failure = driver.injected_failure(name);
  if (failure == CUDA_ERROR_ILLEGAL_ADDRESS || failure == CUDA_ERROR_LAUNCH_FAILED) context.lost = failure;
  if (failure == CUDA_SUCCESS) body();
  return failure;
}

/// A call that gives something back, which counts even on a lost device.
CUresult release_call(const std::function<void()>& body) {
  const std::scoped_lock lock(driver.mutex);
  body();
  return current().lost;
}

template <class Kind, class Handle>
Kind& create(Handle* handle) {
  const auto made = std::make_shared<Kind>();
  made->context = &current();
  driver.resources[made.get()] = made;
  *handle = reinterpret_cast<Handle>(made.get());
  return *made;
}

template <class Kind>
std::shared_ptr<Kind> find(const void* handle) {
  const auto found = driver.resources.find(handle);
  const auto resource =
      found == driver.resources.end() ? nullptr : std::dynamic_pointer_cast<Kind>(found->second);
  require(resource && resource->context == &current(), "a handle is dead, or of another context");
  return resource;
}

template <class Kind>
CUresult destroy(const void* handle) {
  return release_call([&] { driver.resources.erase(find<Kind>(handle).get()); });
}

/// Some bytes of an allocation, which they keep in use.
struct Range {
  AllocationPointer allocation;
  char* start;
};

Range locate(CUdeviceptr address, std::size_t bytes, bool is_pinned) {
  auto found = driver.allocations.upper_bound(address);
  require(found != driver.allocations.begin(), "an address is not that of device or pinned memory");
  const auto& [base, allocation] = *--found;
  require(bytes > 0 && address + bytes <= base + allocation->bytes.size(),
          "an access lies outside its buffer");
  require(allocation->is_pinned == is_pinned && allocation->context == &current(),
          "memory is of the wrong kind");
  return {allocation, allocation->bytes.data() + (address - base)};
}

Range on_device(CUdeviceptr address, std::size_t bytes) { return locate(address, bytes, false); }
Range on_host(const void* pointer, std::size_t bytes) {
  return locate(reinterpret_cast<CUdeviceptr>(pointer), bytes, true);
}

CUdeviceptr allocate(std::size_t bytes, bool is_pinned) {
  require(bytes > 0, "an allocation is empty");
  const auto allocation = std::make_shared<Allocation>();
  allocation->context = &current();
  allocation->bytes.resize(bytes);
  allocation->is_pinned = is_pinned;
  const CUdeviceptr address = is_pinned ? reinterpret_cast<CUdeviceptr>(allocation->bytes.data())
                                        : driver.next_address += CUdeviceptr{1} << 36;
  driver.allocations[address] = allocation;
  if (!is_pinned) current().allocated += bytes;
  return address;
}

CUresult release(CUdeviceptr address, bool is_pinned) {
  return release_call([&] {
    locate(address, 1, is_pinned);
    const auto entry = driver.allocations.extract(address);
    require(entry && entry.mapped().use_count() == 1, "memory was freed while work on it was unfinished");
    if (!is_pinned) current().allocated -= entry.mapped()->bytes.size();
  });
}

void submit(CUstream stream, std::function<void()> work) {
  find<Stream>(stream)->waiting.push_back(std::move(work));
}

/// From the kernel's declaration in the fatbin's PTX.
Function declared_function(std::string_view image, const std::string& name) {
  const std::size_t start = image.find(".entry " + name + "(");
  require(start != std::string_view::npos, "the kernel " + name + " is missing from its fatbin");
  const std::string_view declaration = image.substr(start, image.find(')', start) - start);
  Function function{&current()};
  for (std::size_t at = 0; (at = declaration.find(".param ", at + 1)) != std::string_view::npos;) {
    function.is_wide.push_back(declaration.substr(at).starts_with(".param .u64"));
  }
  return function;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has its own style.
CUresult cuDriverGetVersion(int* version) {
  *version = static_cast<int>(setting("MOCK_CUDA_VERSION", CUDA_VERSION));
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  driver.initialised = true;
  return setting("MOCK_CUDA_DEVICES", 1) == 0 ? CUDA_ERROR_NO_DEVICE : plain_call(__func__, [] {});
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_INJECTED";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "an injected failure";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return plain_call(__func__, [&] { *count = static_cast<int>(setting("MOCK_CUDA_DEVICES", 1)); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return plain_call(__func__, [&] { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  return plain_call(__func__, [&] { std::snprintf(name, length, "Mock GPU"); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  const auto capability = static_cast<int>(setting("MOCK_CUDA_CAPABILITY", 90));
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 8},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability % 10}};
  return plain_call(__func__, [&] { *value = values.at(attribute); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) {
  return plain_call(__func__, [&] { *bytes = device_memory(); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return plain_call(__func__, [&] {
    ++driver.contexts[device].retained;
    *context = reinterpret_cast<CUcontext>(&driver.contexts[device]);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  const std::scoped_lock lock(driver.mutex);
  require(driver.contexts[device].retained-- > 0, "a context was released too often");
  require(context_stack.empty(), "a context was left current");
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  context_stack.push_back(reinterpret_cast<Context*>(context));
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  require(!context_stack.empty(), "no context was pushed");
  *context = reinterpret_cast<CUcontext>(context_stack.back());
  context_stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return context_call(__func__, [&] {
    struct FatbinHeader {
      std::uint32_t magic;
      std::uint16_t version;
      std::uint16_t header_bytes;
      std::uint64_t body_bytes;
    };
    const auto* header = static_cast<const FatbinHeader*>(image);
    require(header != nullptr && header->magic == 0xBA55ED50, "a module is not a fatbin");
    create<Module>(module).image = {static_cast<const char*>(image),
                                    header->header_bytes + header->body_bytes};
  });
}

CUresult cuModuleUnload(CUmodule module) { return destroy<Module>(module); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return context_call(__func__, [&] {
    const auto module = find<Module>(handle);
    if (!module->functions.contains(name)) module->functions[name] = declared_function(module->image, name);
    *function = reinterpret_cast<CUfunction>(&module->functions[name]);
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  bool fits = true;
  const CUresult result = context_call(__func__, [&] {
    fits = current().allocated + bytes <= device_memory();
    if (fits) *address = allocate(bytes, false);
  });
  return fits ? result : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned) {
  return context_call(__func__,
                      [&] { *pointer = driver.allocations.at(allocate(bytes, true))->bytes.data(); });
}

CUresult cuMemFree(CUdeviceptr address) { return release(address, false); }

CUresult cuMemFreeHost(void* pointer) { return release(reinterpret_cast<CUdeviceptr>(pointer), true); }

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, std::size_t bytes, CUstream stream) {
  return context_call(__func__, [&] {
    const Range from = on_host(source, bytes);
    submit(stream, [from, to = on_device(target, bytes), sent = std::string(from.start, bytes)] {
      require(sent == std::string_view(from.start, sent.size()), "pinned memory changed during its upload");
      std::memcpy(to.start, from.start, sent.size());
    });
  });
}

CUresult cuMemcpyDtoHAsync(void* target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
  return context_call(__func__, [&] {
    const Range to = on_host(target, bytes);
    // Whoever reads without waiting finds NaNs and huge counts, unless earlier work still needs the bytes.
    if (to.allocation.use_count() == 2) std::memset(to.start, 0xFF, bytes);
    submit(stream,
           [from = on_device(source, bytes), to, bytes] { std::memcpy(to.start, from.start, bytes); });
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, std::size_t bytes, CUstream stream) {
  return context_call(__func__, [&] {
    submit(stream, [from = on_device(source, bytes), to = on_device(target, bytes), bytes] {
      std::memcpy(to.start, from.start, bytes);
    });
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned groups, unsigned, unsigned, unsigned group_size, unsigned,
                        unsigned, unsigned, CUstream stream, void** arguments, void**) {
  return context_call(__func__, [&] {
    const Function& function = *reinterpret_cast<const Function*>(handle);
    require(function.context == &current(), "a kernel is of another context");
    require(groups > 0 && group_size > 0 && group_size <= 1024, "a launch has an impossible size");
    std::vector<Range> buffers;
    for (std::size_t i = 0; i < function.is_wide.size(); ++i) {
      const CUdeviceptr value = function.is_wide[i] ? *static_cast<const CUdeviceptr*>(arguments[i]) : 0;
      if (value >> 56 == kFirstAddress >> 56) buffers.push_back(on_device(value, 1));
    }
    submit(stream, [buffers] {});
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return context_call(__func__, [&] { create<Stream>(stream); });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return release_call([&] {
    const auto stream = find<Stream>(handle);
    stream->run_until(stream->submitted());
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  release_call(
      [&] { require(find<Stream>(stream)->waiting.empty(), "a stream was destroyed with work in it"); });
  return destroy<Stream>(stream);
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return context_call(__func__, [&] { create<Marker>(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return context_call(__func__, [&] {
    const auto marker = find<Marker>(event);
    marker->stream = find<Stream>(stream);
    marker->place = marker->stream->submitted();
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return context_call(__func__, [&] {
    const auto marker = find<Marker>(event);
    require(marker->stream != nullptr, "an event was never recorded");
    marker->stream->run_until(marker->place);
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return context_call(__func__, [&] {
    const auto last = find<Marker>(end);
    require(last->stream && last->stream->done >= last->place, "an event was read before it was reached");
    *milliseconds = static_cast<float>(last->place - find<Marker>(start)->place);
  });
}

CUresult cuEventDestroy(CUevent event) { return destroy<Marker>(event); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

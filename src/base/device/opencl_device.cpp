#include <fmt/core.h>

#include <bit>
#include <map>
#include <mutex>
#include <utility>

#include "base/device/dialect.h"
#include "base/device/opencl_api.hpp"

namespace tracta {
namespace {

class OpenClDevice final : public DeviceBackend {
 public:
  explicit OpenClDevice(ClTarget target)
      : target_(std::move(target)),
        context_(
            target_.create("start", opencl().clCreateContext, nullptr, 1, &target_.device, nullptr, nullptr)),
        mapping_queue_(command_queue()) {}

  std::unique_ptr<Block> allocate(Memory memory, std::size_t bytes) override;
  std::unique_ptr<QueueBackend> make_queue() override;

  const ClTarget& target() const { return target_; }

  ClOwned<cl_command_queue> command_queue() const {
    return target_.create("make a queue", opencl().clCreateCommandQueue, context_.get(), target_.device,
                          CL_QUEUE_PROFILING_ENABLE);
  }

  ClOwned<cl_kernel> make_kernel(const Program& program, const char* name) {
    const std::scoped_lock lock(programs_mutex_);
    ClOwned<cl_program>& built = programs_[&program];
    if (!built) built = build_opencl_program(target_, context_.get(), program);
    return target_.create(fmt::format("find the kernel {}", name), opencl().clCreateKernel, built.get(),
                          name);
  }

 private:
  ClTarget target_;
  ClOwned<cl_context> context_;
  ClOwned<cl_command_queue> mapping_queue_;
  std::mutex programs_mutex_;
  std::map<const Program*, ClOwned<cl_program>> programs_;
};

/// OpenCL's pinned memory is a buffer that the driver allocates on the host, kept mapped.
struct OpenClBlock final : Block {
  ~OpenClBlock() override {
    if (host == nullptr) return;
    opencl().clEnqueueUnmapMemObject(mapping_queue, buffer.get(), host, 0, nullptr, nullptr);
    opencl().clFinish(mapping_queue);
  }

  ClOwned<cl_mem> buffer;
  cl_command_queue mapping_queue = nullptr;
};

cl_mem buffer_of(const Block& block) { return static_cast<const OpenClBlock&>(block).buffer.get(); }

class OpenClEvent final : public Event {
 public:
  /// `events` end with the marker, and begin after the one before it.
  OpenClEvent(const ClTarget& target, std::vector<ClOwned<cl_event>> events)
      : target_(target), events_(std::move(events)) {}

  /// A marker need not fail because a command before it did, so each is asked.
  void wait() override {
    std::vector<cl_event> handles;
    handles.reserve(events_.size());
    for (const ClOwned<cl_event>& event : events_) handles.push_back(event.get());
    target_.check(opencl().clWaitForEvents(static_cast<cl_uint>(handles.size()), handles.data()),
                  "finish its work");
  }
  double seconds_since(const Event& earlier) const override {
    return 1e-9 * static_cast<double>(nanoseconds() - static_cast<const OpenClEvent&>(earlier).nanoseconds());
  }

 private:
  std::int64_t nanoseconds() const {
    cl_ulong time = 0;
    target_.check(opencl().clGetEventProfilingInfo(events_.back().get(), CL_PROFILING_COMMAND_END,
                                                   sizeof time, &time, nullptr),
                  "read its clock");
    return static_cast<std::int64_t>(time);
  }

  const ClTarget& target_;
  std::vector<ClOwned<cl_event>> events_;
};

class OpenClQueue final : public QueueBackend {
 public:
  explicit OpenClQueue(OpenClDevice& device) : device_(device), queue_(device.command_queue()) {}
  ~OpenClQueue() override { opencl().clFinish(queue_.get()); }

  void upload(const Block& from, const Block& to, std::size_t to_offset, std::size_t bytes) override {
    enqueue("upload", opencl().clEnqueueWriteBuffer, buffer_of(to), CL_FALSE, to_offset, bytes, from.host);
  }
  void download(const Block& from, const Block& to, std::size_t bytes) override {
    enqueue("download", opencl().clEnqueueReadBuffer, buffer_of(from), CL_FALSE, 0, bytes, to.host);
  }
  void copy(const Block& from, const Block& to, std::size_t bytes) override {
    enqueue("copy a buffer", opencl().clEnqueueCopyBuffer, buffer_of(from), buffer_of(to), 0, 0, bytes);
  }
  void launch(const Program& program, const char* name, std::size_t groups,
              std::span<const KernelArgument> arguments) override {
    // A kernel object holds its arguments, so threads cannot share one.
    ClOwned<cl_kernel>& kernel = kernels_[{&program, name}];
    if (!kernel) kernel = device_.make_kernel(program, name);
    const std::string action = fmt::format("launch the kernel {}", name);
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      device_.target().check(opencl().clSetKernelArg(kernel.get(), i, arguments[i].bytes, arguments[i].value),
                             action);
    }
    const std::size_t group_size = GROUP_SIZE;
    const std::size_t threads = groups * group_size;
    static std::mutex process_turn;
    std::unique_lock turn(process_turn, std::defer_lock);
    if (device_.target().runs_one_launch_at_a_time) turn.lock();
    enqueue(action, opencl().clEnqueueNDRangeKernel, kernel.get(), 1, nullptr, &threads, &group_size);
    if (turn) device_.target().check(opencl().clFinish(queue_.get()), action);
  }
  std::unique_ptr<Event> mark() override {
    enqueue("record an event", opencl().clEnqueueMarkerWithWaitList);
    device_.target().check(opencl().clFlush(queue_.get()), "start its work");
    return std::make_unique<OpenClEvent>(device_.target(), std::exchange(unmarked_, {}));
  }

 private:
  template <class Function, class... Arguments>
  void enqueue(std::string_view action, Function* function, Arguments... arguments) {
    cl_event event = nullptr;
    device_.target().check(function(queue_.get(), arguments..., 0, nullptr, &event), action);
    unmarked_.emplace_back(event);
  }

  OpenClDevice& device_;
  ClOwned<cl_command_queue> queue_;
  std::map<std::pair<const Program*, std::string>, ClOwned<cl_kernel>> kernels_;
  std::vector<ClOwned<cl_event>> unmarked_;
};

std::unique_ptr<Block> OpenClDevice::allocate(Memory memory, std::size_t bytes) {
  const std::string action = allocation_action(memory, bytes);
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (memory == Memory::pinned ? CL_MEM_ALLOC_HOST_PTR : 0);
  auto block = std::make_unique<OpenClBlock>();
  block->buffer = target_.create(action, opencl().clCreateBuffer, context_.get(), flags, bytes, nullptr);
  block->handle = std::bit_cast<std::uint64_t>(block->buffer.get());
  if (memory == Memory::pinned) {
    cl_int status = CL_SUCCESS;
    block->mapping_queue = mapping_queue_.get();
    block->host =
        opencl().clEnqueueMapBuffer(block->mapping_queue, block->buffer.get(), CL_TRUE,
                                    CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, &status);
    target_.check(status, action);
  }
  return block;
}

std::unique_ptr<QueueBackend> OpenClDevice::make_queue() { return std::make_unique<OpenClQueue>(*this); }

}  // namespace

std::unique_ptr<DeviceBackend> open_opencl_device(const ClTarget& target) {
  return std::make_unique<OpenClDevice>(target);
}

}  // namespace tracta

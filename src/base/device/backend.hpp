// What each API implements. Workloads use the typed classes of device.hpp and queue.hpp instead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/device/program.hpp"
#include "tracta/error.hpp"

namespace tracta {

/// A device that is missing or has failed. The job itself may be sound.
class DeviceError : public Error {
 public:
  /// Reads "DEVICE: cause. Cure."
  DeviceError(std::string_view device, std::string_view cause, std::string_view cure)
      : Error(std::string(device) + ": " + std::string(cause) + ". " + std::string(cure) + ".") {}
};

inline constexpr std::string_view kCureForMemory =
    "Stop other programs that use the device, or give --device cpu";
inline constexpr std::string_view kCureForFault =
    "Check the device with `tracta selftest`, or give --device cpu";

struct DeviceInfo {
  /// As `--device` spells it, such as "cuda:0".
  std::string name;
  std::string model;
  std::string driver;
  /// False for an OpenCL device that is only the CPU.
  bool is_gpu = true;
  /// True where CUDA could reach the same card.
  bool is_nvidia = false;
  std::uint64_t memory_bytes = 0;
  std::uint64_t largest_buffer_bytes = 0;
  /// As many threads as it can hold at once.
  std::size_t threads = 0;
  /// Whether several host threads may each feed a queue.
  bool takes_many_queues = true;

  std::string label() const { return name + " (" + model + ")"; }
};

enum class Memory { device, pinned };

/// One allocation.
struct Block {
  virtual ~Block() = default;

  Memory memory = Memory::device;
  std::size_t bytes = 0;
  /// Of pinned memory.
  void* host = nullptr;
  /// Of device memory: what a kernel is given for it.
  std::uint64_t handle = 0;
};

/// A place in a queue.
class Event {
 public:
  virtual ~Event() = default;
  /// Sleeps until all that came before it is done.
  virtual void wait() = 0;
  /// By the device's clock. Both events must have been reached.
  virtual double seconds_since(const Event& earlier) const = 0;
};

struct KernelArgument {
  const void* value;
  std::size_t bytes;
};

/// Each call returns at once, and the work is done in order. The destructor waits for it.
class QueueBackend {
 public:
  virtual ~QueueBackend() = default;
  virtual void upload(const Block& from, const Block& to, std::size_t to_offset, std::size_t bytes) = 0;
  virtual void download(const Block& from, const Block& to, std::size_t bytes) = 0;
  virtual void copy(const Block& from, const Block& to, std::size_t bytes) = 0;
  virtual void launch(const Program& program, const char* kernel, std::size_t groups,
                      std::span<const KernelArgument> arguments) = 0;
  virtual std::unique_ptr<Event> mark() = 0;
};

/// Any thread may call it. It outlives all that it makes.
class DeviceBackend {
 public:
  virtual ~DeviceBackend() = default;
  virtual std::unique_ptr<Block> allocate(Memory memory, std::size_t bytes) = 0;
  virtual std::unique_ptr<QueueBackend> make_queue() = 0;
};

/// Why a device, or a whole API, cannot be used. Empty where it can.
struct Obstacle {
  std::string cause;
  std::string cure;
  /// The machine simply has no such device, which is nothing to warn of.
  bool is_absence = false;

  explicit operator bool() const { return !cause.empty(); }
};

struct FoundDevice {
  DeviceInfo info;
  Obstacle obstacle;
  std::function<std::unique_ptr<DeviceBackend>()> open;
};

/// What one API offers. It has an obstacle where it has no devices.
struct Discovery {
  std::vector<FoundDevice> devices;
  Obstacle obstacle;
  double seconds = 0;
};

/// Each loads its API's library, which then stays loaded.
Discovery discover_cuda();
Discovery discover_opencl();

/// Completes "cannot ..." in the message of a failed allocation.
std::string allocation_action(Memory memory, std::size_t bytes);

}  // namespace tracta

// A CUDA or OpenCL device, and typed memory on it.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>

#include "base/device/backend.hpp"

namespace tracta {

/// Seconds by the device's own clock, and the bytes that crossed to and from it.
struct DeviceTimes {
  double upload = 0;
  double kernel = 0;
  double download = 0;
  std::uint64_t transferred_bytes = 0;
};

/// Any thread may use it. Every failure throws DeviceError.
class Device : public std::enable_shared_from_this<Device> {
 public:
  Device(DeviceInfo info, std::unique_ptr<DeviceBackend> backend, double start_seconds);

  const DeviceInfo& info() const { return info_; }
  /// How long it took to open, with the loading of its driver.
  double start_seconds() const { return start_seconds_; }
  std::uint64_t launches() const { return launches_; }

  /// Holds no known values. Drivers are slow to pin and to free, so a block that is let go is kept for the
  /// next request of its size.
  std::shared_ptr<Block> allocate(Memory memory, std::size_t bytes);

  /// Runs `job` with its transfers and kernels timed apart. So that they do not overlap, the job gets one
  /// worker, with chunks of the usual size. No other job may be using the device.
  DeviceTimes measure(const std::function<void()>& job);
  bool is_measured() const { return times_ != nullptr; }

 private:
  friend class Queue;

  std::unique_ptr<Block> take_spare(Memory memory, std::size_t bytes);
  void keep_spare(std::unique_ptr<Block> block);

  DeviceInfo info_;
  std::unique_ptr<DeviceBackend> backend_;
  double start_seconds_;
  std::mutex spares_mutex_;
  /// Oldest first.
  std::list<std::unique_ptr<Block>> spares_;
  std::atomic<std::uint64_t> launches_ = 0;
  DeviceTimes* times_ = nullptr;
};

/// An array that may be empty. Copies share it.
template <class T, Memory kMemory>
class DeviceArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  DeviceArray() = default;
  DeviceArray(Device& device, std::size_t size)
      : block_(device.allocate(kMemory, (size > 0 ? size : 1) * sizeof(T))), size_(size) {}

  std::size_t size() const { return size_; }
  const std::shared_ptr<Block>& block() const { return block_; }

  std::span<T> span() const
    requires(kMemory == Memory::pinned)
  {
    return {static_cast<T*>(block_->host), size_};
  }

 private:
  std::shared_ptr<Block> block_;
  std::size_t size_ = 0;
};

template <class T>
using Buffer = DeviceArray<T, Memory::device>;

/// Host memory that the device reads and writes while the host goes on.
template <class T>
using Pinned = DeviceArray<T, Memory::pinned>;

/// A buffer, and the pinned memory through which it is filled or read.
template <class T>
struct Staged {
  Staged(Device& owner, std::size_t size) : host(owner, size), device(owner, size) {}

  Pinned<T> host;
  Buffer<T> device;
};

}  // namespace tracta

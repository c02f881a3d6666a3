#include "base/device/device.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracta {
namespace {

constexpr std::size_t kMaxSpareBlocks = 256;
constexpr std::uint64_t kMaxSparePinnedBytes = std::uint64_t{1} << 30;

double mebibytes(std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

std::string allocation_action(Memory memory, std::size_t bytes) {
  return fmt::format("allocate {:.1f} MiB of {} memory", mebibytes(bytes),
                     memory == Memory::pinned ? "pinned host" : "its");
}

Device::Device(DeviceInfo info, std::unique_ptr<DeviceBackend> backend, double start_seconds)
    : info_(std::move(info)), backend_(std::move(backend)), start_seconds_(start_seconds) {}

std::shared_ptr<Block> Device::allocate(Memory memory, std::size_t bytes) {
  if (bytes > info_.largest_buffer_bytes) {
    throw DeviceError(info_.label(),
                      fmt::format("cannot {}: its limit for one buffer is {:.1f} MiB",
                                  allocation_action(memory, bytes), mebibytes(info_.largest_buffer_bytes)),
                      "Use a device with more memory, or give --device cpu");
  }
  std::unique_ptr<Block> block = take_spare(memory, bytes);
  if (!block) {
    try {
      block = backend_->allocate(memory, bytes);
    } catch (const DeviceError&) {
      const std::scoped_lock lock(spares_mutex_);
      if (spares_.empty()) throw;
      spares_.clear();
      block = backend_->allocate(memory, bytes);
    }
    block->memory = memory;
    block->bytes = bytes;
  }
  return {block.release(),
          [self = shared_from_this()](Block* used) { self->keep_spare(std::unique_ptr<Block>(used)); }};
}

std::unique_ptr<Block> Device::take_spare(Memory memory, std::size_t bytes) {
  const std::scoped_lock lock(spares_mutex_);
  const auto found = std::ranges::find_if(
      spares_, [&](const auto& spare) { return spare->memory == memory && spare->bytes == bytes; });
  if (found == spares_.end()) return nullptr;
  std::unique_ptr<Block> block = std::move(*found);
  spares_.erase(found);
  return block;
}

void Device::keep_spare(std::unique_ptr<Block> block) {
  const std::scoped_lock lock(spares_mutex_);
  spares_.push_back(std::move(block));
  const auto spare_bytes = [&](Memory memory) {
    std::uint64_t sum = 0;
    for (const auto& spare : spares_) sum += spare->memory == memory ? spare->bytes : 0;
    return sum;
  };
  while (spares_.size() > kMaxSpareBlocks || spare_bytes(Memory::device) > info_.memory_bytes / 4 ||
         spare_bytes(Memory::pinned) > kMaxSparePinnedBytes) {
    spares_.pop_front();
  }
}

DeviceTimes Device::measure(const std::function<void()>& job) {
  DeviceTimes times;
  times_ = &times;
  const auto stop = [](Device* device) { device->times_ = nullptr; };
  const std::unique_ptr<Device, decltype(stop)> measuring(this, stop);
  job();
  return times;
}

}  // namespace tracta

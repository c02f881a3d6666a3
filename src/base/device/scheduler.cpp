#include "base/device/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/core/arithmetic.hpp"
#include "base/core/text.hpp"

namespace tracta {
namespace {

/// What comes back from a chunk waits in host memory, so this bounds that too.
constexpr std::uint64_t kMaxChunkBytes = std::uint64_t{1} << 30;
/// A device that is only the CPU takes chunks this many times smaller, so that Ctrl-C is soon heard.
constexpr std::uint64_t kCpuChunkDivisor = 32;

unsigned workers_on(const Device& device, const ChunkPlan& plan) {
  return device.info().takes_many_queues ? plan.workers : 1;
}

/// The workers together take at most a quarter of the memory, and leave the rest for resident data and for
/// other programs.
std::uint64_t chunk_items_on(const Device& device, const ChunkPlan& plan) {
  const DeviceInfo& info = device.info();
  const std::uint64_t bytes =
      std::min(info.memory_bytes / 4 / workers_on(device, plan), info.largest_buffer_bytes);
  const std::uint64_t fitting =
      std::min(bytes, kMaxChunkBytes) / plan.bytes_per_item / plan.item_multiple * plan.item_multiple;
  return std::min(fitting, plan.items_per_chunk / (info.is_gpu ? 1 : kCpuChunkDivisor));
}

std::optional<std::uint64_t> chunk_items_from_environment() {
  const char* const text = std::getenv("TRACTA_CHUNK_ITEMS");
  if (text == nullptr || *text == '\0') return std::nullopt;
  const std::int64_t items = parse_integer(text).value_or(0);
  if (items <= 0)
    throw UsageError("TRACTA_CHUNK_ITEMS takes a whole number from 1 up, not " + excerpt(text) + ".");
  return items;
}

}  // namespace

ChunkScheduler::ChunkScheduler(Placement placement, const ChunkPlan& plan)
    : placement_(std::move(placement)), used_(placement_.devices.size() + 1) {
  const auto& devices = placement_.devices;
  // In rounds, so that a job of few chunks still reaches every device.
  for (unsigned round = 0; round < plan.workers; ++round) {
    for (std::size_t member = 0; member < devices.size(); ++member) {
      if (round < workers_on(*devices[member], plan)) members_.push_back(member);
    }
    if (round == 0 && placement_.host) members_.push_back(devices.size());
  }

  std::uint64_t items = divided_upwards(plan.items, members_.size());
  for (const std::shared_ptr<Device>& device : devices)
    items = std::min(items, chunk_items_on(*device, plan));
  items = std::min(items, chunk_items_from_environment().value_or(items));
  chunk_items_ = std::max<std::size_t>(items, 1);
  chunks_ = divided_upwards(plan.items, chunk_items_);
  workers_ = static_cast<unsigned>(std::clamp<std::uint64_t>(chunks_, 1, members_.size()));
  if (devices.front()->is_measured()) workers_ = 1;
}

Device* ChunkScheduler::device_for(unsigned worker) {
  const std::size_t member = members_.at(worker);
  used_[member] = true;
  return member < placement_.devices.size() ? placement_.devices[member].get() : nullptr;
}

std::string ChunkScheduler::names() const {
  const std::vector<std::string> all = placement_.names();
  std::vector<std::string> used;
  for (std::size_t member = 0; member < all.size(); ++member) {
    if (used_[member]) used.push_back(all[member]);
  }
  return fmt::format("{}", fmt::join(used.empty() ? all : used, ","));
}

}  // namespace tracta

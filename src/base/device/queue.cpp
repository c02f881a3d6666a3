#include "base/device/queue.hpp"

#include <limits>
#include <stdexcept>

#include "base/core/arithmetic.hpp"
#include "base/device/dialect.h"

namespace tracta {

Queue::Queue(Device& device) : device_(device.shared_from_this()), backend_(device.backend_->make_queue()) {}

const Block& Queue::use(const BlockPointer& block, std::size_t bytes) {
  if (!block || bytes > block->bytes) throw std::logic_error("work on a device runs past its buffer");
  if (std::ranges::find(in_use_, block) == in_use_.end()) in_use_.push_back(block);
  return *block;
}

template <class Work>
void Queue::submit(double DeviceTimes::* stage, std::size_t transferred_bytes, Work work) {
  DeviceTimes* const times = device_->times_;
  if (times == nullptr) return work();
  const std::unique_ptr<Event> start = mark();
  work();
  const std::unique_ptr<Event> end = mark();
  end->wait();
  times->*stage += end->seconds_since(*start);
  times->transferred_bytes += transferred_bytes;
}

void Queue::upload_bytes(const BlockPointer& from, const BlockPointer& to, std::size_t to_offset,
                         std::size_t bytes) {
  if (bytes == 0) return;
  submit(&DeviceTimes::upload, bytes,
         [&] { backend_->upload(use(from, bytes), use(to, to_offset + bytes), to_offset, bytes); });
}

void Queue::upload_unpinned(std::span<const std::byte> bytes, const BlockPointer& to) {
  constexpr std::size_t kPieceBytes = std::size_t{8} << 20;
  const Pinned<std::byte> piece(*device_, std::min(bytes.size(), kPieceBytes));
  for (std::size_t first = 0; first < bytes.size(); first += kPieceBytes) {
    const std::size_t count = std::min(kPieceBytes, bytes.size() - first);
    std::ranges::copy(bytes.subspan(first, count), piece.span().begin());
    upload_bytes(piece.block(), to, first, count);
    finish();
  }
}

void Queue::download_bytes(const BlockPointer& from, const BlockPointer& to, std::size_t bytes) {
  if (bytes == 0) return;
  submit(&DeviceTimes::download, bytes, [&] { backend_->download(use(from, bytes), use(to, bytes), bytes); });
}

void Queue::copy_bytes(const BlockPointer& from, const BlockPointer& to, std::size_t bytes) {
  if (bytes == 0) return;
  submit(&DeviceTimes::kernel, 0, [&] { backend_->copy(use(from, bytes), use(to, bytes), bytes); });
}

void Queue::launch_untyped(const Program& program, const char* kernel, std::size_t threads,
                           std::span<const KernelArgument> arguments) {
  if (threads == 0) return;
  if (threads > std::numeric_limits<std::uint32_t>::max() - GROUP_SIZE) {
    throw std::logic_error("a launch has more threads than a kernel can count");
  }
  const std::size_t groups = divided_upwards(threads, std::size_t{GROUP_SIZE});
  submit(&DeviceTimes::kernel, 0, [&] { backend_->launch(program, kernel, groups, arguments); });
  ++device_->launches_;
}

void Queue::finish() {
  mark()->wait();
  in_use_.clear();
}

}  // namespace tracta

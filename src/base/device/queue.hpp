#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <vector>

#include "base/device/device.hpp"

namespace tracta {

/// A kernel's pointer takes a Buffer of its type. Any other parameter takes a value of exactly its type,
/// since neither API converts one, and OpenCL may not notice a wrong size.
template <class Argument, class Parameter>
concept FitsParameter =
    (std::is_pointer_v<Parameter> &&
     std::same_as<Argument, Buffer<std::remove_const_t<std::remove_pointer_t<Parameter>>>>) ||
    (!std::is_pointer_v<Parameter> && std::same_as<Argument, Parameter>);

/// Work that one host thread hands to a device. It is done in order, and overlaps that of other queues.
/// The queue keeps the memory of unfinished work alive. Work of no size is allowed, and does nothing.
class Queue {
 public:
  explicit Queue(Device& device);

  Device& device() const { return *device_; }

  /// The first `count` elements of `from` go to `to`, from its element `to_first` on.
  template <class T>
  void upload(const Pinned<T>& from, const Buffer<T>& to, std::size_t count, std::size_t to_first = 0) {
    upload_bytes(from.block(), to.block(), to_first * sizeof(T), count * sizeof(T));
  }
  template <class T>
  void upload(const Staged<T>& array, std::size_t count) {
    upload(array.host, array.device, count);
  }
  template <class T>
  void download(const Staged<T>& array, std::size_t count) {
    download_bytes(array.device.block(), array.host.block(), count * sizeof(T));
  }
  template <class T>
  void copy(const Buffer<T>& from, const Buffer<T>& to) {
    copy_bytes(from.block(), to.block(), from.size() * sizeof(T));
  }

  /// Starts whole groups, so the kernel must itself ignore the threads from `threads` on.
  template <class... Parameters, FitsParameter<Parameters>... Arguments>
  void launch(const Kernel<void(Parameters...)>& kernel, std::size_t threads, const Arguments&... arguments) {
    launch_untyped(*kernel.program, kernel.name, threads, std::array{pass(arguments)...});
  }

  std::unique_ptr<Event> mark() { return backend_->mark(); }
  /// Sleeps until all its work is done.
  void finish();

  /// A new buffer with these values, ready for any queue of the device.
  template <class T>
  Buffer<T> resident(std::span<const T> values) {
    const Buffer<T> buffer(*device_, values.size());
    upload_unpinned(std::as_bytes(values), buffer.block());
    return buffer;
  }

 private:
  using BlockPointer = std::shared_ptr<Block>;

  template <class T>
  KernelArgument pass(const Buffer<T>& buffer) {
    return {&use(buffer.block(), 0).handle, sizeof(Block::handle)};
  }
  template <class T>
  KernelArgument pass(const T& value) {
    return {&value, sizeof value};
  }

  /// Keeps the block until the next `finish`, and checks that it has this many bytes.
  const Block& use(const BlockPointer& block, std::size_t bytes);
  template <class Work>
  void submit(double DeviceTimes::* stage, std::size_t transferred_bytes, Work work);

  void upload_bytes(const BlockPointer& from, const BlockPointer& to, std::size_t to_offset,
                    std::size_t bytes);
  void upload_unpinned(std::span<const std::byte> bytes, const BlockPointer& to);
  void download_bytes(const BlockPointer& from, const BlockPointer& to, std::size_t bytes);
  void copy_bytes(const BlockPointer& from, const BlockPointer& to, std::size_t bytes);
  void launch_untyped(const Program& program, const char* kernel, std::size_t threads,
                      std::span<const KernelArgument> arguments);

  // The backend is last, so that its work ends before the blocks go.
  std::shared_ptr<Device> device_;
  std::vector<BlockPointer> in_use_;
  std::unique_ptr<QueueBackend> backend_;
};

}  // namespace tracta

#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/device/placement.hpp"

namespace tracta {

/// How a job would be cut, before the devices' memory has its say.
struct ChunkPlan {
  std::uint64_t items = 0;
  /// Enough to keep a large GPU busy.
  std::uint64_t items_per_chunk = 1 << 16;
  /// A worker's buffers are rounded up to a multiple of this many items.
  std::size_t item_multiple = 1;
  /// Of device memory, over all of a worker's buffers.
  std::size_t bytes_per_item = 1;
  /// For each device. Three keep an upload, a kernel and a download going at once.
  unsigned workers = 3;
};

/// The workers among which a job's chunks are shared. A worker is one host thread, with its own queue and
/// buffers on one device, that takes a chunk from upload to download and then asks for the next. So the
/// stages of different chunks overlap, and a faster device takes more. The host, if it takes part, is one
/// worker. Pass `workers()` as the number of workers to `parallel_for` or `run_pipeline`.
class ChunkScheduler {
 public:
  /// `placement` has at least one device.
  ChunkScheduler(Placement placement, const ChunkPlan& plan);

  unsigned workers() const { return workers_; }
  std::size_t chunk_items() const { return chunk_items_; }
  std::uint64_t chunks() const { return chunks_; }

  /// The device of a worker that has taken a chunk, or null for the host.
  Device* device_for(unsigned worker);
  /// Those that took a chunk, with commas between.
  std::string names() const;

 private:
  Placement placement_;
  /// For each worker, its place among the devices, with the host after them.
  std::vector<std::size_t> members_;
  std::vector<std::atomic<bool>> used_;
  unsigned workers_ = 0;
  std::size_t chunk_items_ = 0;
  std::uint64_t chunks_ = 0;
};

}  // namespace tracta

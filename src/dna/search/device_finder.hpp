#pragma once

#include <array>

#include "base/device/device.hpp"
#include "dna/search/finder.hpp"

namespace tracta::dna {

/// An index in a device's memory.
struct ResidentIndex {
  struct ResidentPart {
    Buffer<u32> table;
    /// The entries, or the rank blocks and then the samples. OpenCL allows a buffer at least a quarter of the
    /// memory, so four hold whatever the device can.
    std::array<Buffer<u32>, 4> slabs;
    u32 slab_words = 0;
  };

  /// The file must have been verified. Throws DeviceError if it does not fit.
  ResidentIndex(const IndexFile& file, std::shared_ptr<Device> owner, u64 largest_buffer_bytes);

  std::shared_ptr<Device> device;
  Buffer<u64> text;
  std::vector<ResidentPart> parts;
};

/// One worker, for groups of up to `most_reads`.
std::unique_ptr<Finder> device_finder(const FinderContext& context,
                                      std::shared_ptr<const ResidentIndex> index, std::size_t most_reads);

}  // namespace tracta::dna

#pragma once

#include <map>
#include <mutex>

#include "dna/search/device_finder.hpp"

namespace tracta {

struct DnaIndex::State {
  State(std::shared_ptr<const std::byte> bytes, std::uint64_t size, std::string name)
      : file(std::move(bytes), size, std::move(name)) {}

  /// Uploads the index, unless the device has it. `largest_buffer_bytes` is as in SearchTuning.
  std::shared_ptr<const dna::ResidentIndex> on(const std::shared_ptr<Device>& device,
                                               std::uint64_t largest_buffer_bytes,
                                               const Execution& execution);

  const dna::IndexFile file;

 private:
  std::mutex mutex_;
  std::map<const Device*, std::shared_ptr<const dna::ResidentIndex>> residents_;
};

}  // namespace tracta

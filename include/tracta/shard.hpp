#pragma once

#include <cstdint>

namespace [[gnu::visibility("default")]] tracta {

/// Part `index` of a job that is cut into `count` runs of consecutive items. Parts count from 1.
struct Shard {
  std::uint32_t index = 1;
  std::uint32_t count = 1;
};

}  // namespace tracta

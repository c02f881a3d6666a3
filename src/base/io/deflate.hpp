#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tracta {

enum class DeflateEnd {
  last_block,
  /// On a whole byte, with the stream left open, so that pieces can be laid end to end.
  open,
};

/// Raw deflate, whose bytes depend on nothing but `plain`. Returns how many it wrote. `packed` must have room
/// for data that do not compress, and `workspace` is only kept for the next call.
std::size_t deflate_piece(std::span<const std::byte> plain, std::span<std::byte> packed, DeflateEnd end,
                          std::vector<std::uint8_t>& workspace);

}  // namespace tracta

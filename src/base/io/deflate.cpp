#include "base/io/deflate.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace tracta {

std::size_t deflate_piece(std::span<const std::byte> plain, std::span<std::byte> packed, DeflateEnd end,
                          std::vector<std::uint8_t>& workspace) {
  workspace.resize(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 1;
  stream->level_buf = workspace.data();
  stream->level_buf_size = static_cast<std::uint32_t>(workspace.size());
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(plain.data()));
  stream->next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream->avail_out = static_cast<std::uint32_t>(packed.size());
  const auto feed = [&](std::size_t bytes, std::uint16_t flush, bool is_last) {
    stream->avail_in = static_cast<std::uint32_t>(bytes);
    stream->flush = flush;
    stream->end_of_stream = is_last ? 1 : 0;
    if (isal_deflate(stream.get()) != COMP_OK || stream->avail_in > 0 || stream->avail_out == 0)
      throw std::logic_error("deflate overflowed its buffer");
  };
  // Where ISA-L 2.30's main loop starts a stream, it hashes the stream's address in place of the third byte,
  // and about one piece in a few thousand then differs from run to run. It is never used for so few bytes.
  const std::size_t opening = std::min<std::size_t>(plain.size(), 8);
  feed(opening, SYNC_FLUSH, false);
  const bool is_last = end == DeflateEnd::last_block;
  feed(plain.size() - opening, is_last ? NO_FLUSH : SYNC_FLUSH, is_last);
  return stream->total_out;
}

}  // namespace tracta

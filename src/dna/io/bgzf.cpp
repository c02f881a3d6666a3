#include "dna/io/bgzf.hpp"

#include <algorithm>

#include "base/core/checksum.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/byte_source.hpp"
#include "base/io/deflate.hpp"

namespace tracta::dna {
namespace {

constexpr std::string_view kBgzfEnd{
    "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0", 28};
/// What every block starts with. Its size less one follows, in 16 bits.
constexpr std::string_view kBgzfOpening = kBgzfEnd.substr(0, 16);
constexpr std::size_t kBgzfHeaderBytes = kBgzfOpening.size() + 2;
/// The checksum and the size of the plain bytes.
constexpr std::size_t kBgzfTrailerBytes = 8;
constexpr std::size_t kBgzfBlockBytes = 1 << 16;

}  // namespace

std::string_view bgzf_end() { return kBgzfEnd; }

void BgzfPacker::pack(std::string_view plain, TextBuffer& packed) {
  for (std::size_t at = 0; at < plain.size(); at += kBgzfPlainBytes) {
    const std::string_view piece = plain.substr(at, kBgzfPlainBytes);
    char* const block = packed.room(kBgzfBlockBytes);
    const std::span room(block + kBgzfHeaderBytes, kBgzfBlockBytes - kBgzfHeaderBytes - kBgzfTrailerBytes);
    char* const trailer = room.data() + deflate_piece(as_byte_span(piece), std::as_writable_bytes(room),
                                                      DeflateEnd::last_block, workspace_);
    store_number(trailer, crc32_of(std::as_bytes(std::span(piece))));
    store_number(trailer + 4, static_cast<std::uint32_t>(piece.size()));
    const auto bytes = static_cast<std::size_t>(trailer - block) + kBgzfTrailerBytes;
    store_number(std::ranges::copy(kBgzfOpening, block).out, static_cast<std::uint16_t>(bytes - 1));
    packed.end_at(block + bytes);
  }
}

bool is_unfinished_bgzf(const Path& path) {
  const std::uint64_t size = file_bytes(path);
  const std::string tail =
      open_file(path, size - std::min<std::uint64_t>(size, kBgzfBlockBytes))->read_text(kBgzfBlockBytes);
  const std::size_t block = tail.rfind(kBgzfOpening);
  if (block == std::string::npos || tail.size() - block < kBgzfEnd.size()) return false;
  const bool is_last =
      block + load_number<std::uint16_t>(&tail[block + kBgzfOpening.size()]) + 1 == tail.size();
  return is_last && load_number<std::uint32_t>(&tail[tail.size() - 4]) > 0;
}

}  // namespace tracta::dna

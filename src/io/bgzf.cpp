#include "io/bgzf.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "io/byte_order.hpp"
#include "io/byte_source.hpp"

namespace tracta {
namespace {

constexpr std::string_view kBgzfEnd{
    "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0", 28};
/// What every block starts with. Its size less one follows, in 16 bits.
constexpr std::string_view kBgzfOpening = kBgzfEnd.substr(0, 16);
constexpr std::size_t kBgzfHeaderBytes = kBgzfOpening.size() + 2;
constexpr std::size_t kBgzfBlockBytes = 1 << 16;

}  // namespace

std::string_view bgzf_end() { return kBgzfEnd; }

void BgzfPacker::pack(std::string_view plain, TextBuffer& packed) {
  workspace_.resize(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  for (std::size_t at = 0; at < plain.size(); at += kBgzfPlainBytes) {
    const std::string_view piece = plain.substr(at, kBgzfPlainBytes);
    char* const block = packed.room(kBgzfBlockBytes);
    isal_deflate_stateless_init(stream.get());
    stream->level = 1;
    stream->level_buf = workspace_.data();
    stream->level_buf_size = static_cast<std::uint32_t>(workspace_.size());
    stream->gzip_flag = IGZIP_GZIP_NO_HDR;  // Still writes the checksum and the size.
    stream->end_of_stream = 1;
    stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(piece.data()));
    stream->avail_in = static_cast<std::uint32_t>(piece.size());
    stream->next_out = reinterpret_cast<std::uint8_t*>(block + kBgzfHeaderBytes);
    stream->avail_out = kBgzfBlockBytes - kBgzfHeaderBytes;
    if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::logic_error("a BGZF block overflowed");
    const std::size_t bytes = kBgzfHeaderBytes + stream->total_out;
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

}  // namespace tracta

#include "base/core/checksum.hpp"

#include <isa-l/crc.h>
#include <zlib.h>

namespace tracta {

std::uint32_t crc32_of(std::span<const std::byte> bytes, std::uint32_t so_far) {
  return crc32_gzip_refl(so_far, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

std::uint32_t crc32_patched(std::uint32_t whole, std::span<const std::byte> before,
                            std::span<const std::byte> after, std::uint64_t following) {
  // A CRC is linear in its bytes, so the change in the piece's own is only carried past the rest.
  return static_cast<std::uint32_t>(
      crc32_combine(crc32_of(before) ^ crc32_of(after), whole, static_cast<z_off_t>(following)));
}

}  // namespace tracta

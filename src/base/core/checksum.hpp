#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tracta {

/// The CRC-32 of gzip and zip. `so_far` is that of the bytes that came before.
std::uint32_t crc32_of(std::span<const std::byte> bytes, std::uint32_t so_far = 0);

/// What the CRC-32 `whole` becomes when `before` gives way to as many bytes `after`, and `following` more
/// bytes come behind them.
std::uint32_t crc32_patched(std::uint32_t whole, std::span<const std::byte> before,
                            std::span<const std::byte> after, std::uint64_t following);

}  // namespace tracta

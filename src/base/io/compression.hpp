#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/io/byte_source.hpp"

namespace tracta {

/// Deflate cannot pack more than this many bytes into one, which bounds what a header may claim.
inline constexpr std::uint64_t kMaxDeflateRatio = 1032;

/// Reads every member. Throws where the stream is cut short, or, at a member's end, fails its checksum.
std::unique_ptr<ByteSource> gunzip(std::unique_ptr<ByteSource> packed);
std::unique_ptr<ByteSource> bunzip2(std::unique_ptr<ByteSource> packed);

/// A stretch of a gzip stream, packed apart from the others so that threads can share the work.
class GzipPiece {
 public:
  void pack(std::span<const std::byte> plain);
  std::span<const std::byte> bytes() const { return std::span(packed_).first(packed_size_); }

 private:
  friend class GzipFrame;
  std::vector<std::byte> packed_;
  std::vector<std::uint8_t> workspace_;
  std::size_t packed_size_ = 0;
  std::size_t plain_size_ = 0;
  std::uint32_t checksum_ = 0;
};

/// What goes before and after the pieces to make them one gzip member.
class GzipFrame {
 public:
  static std::span<const std::byte> opening();
  /// Call it for each piece, in order.
  void account_for(const GzipPiece& piece);
  std::vector<std::byte> closing() const;

 private:
  std::uint32_t checksum_ = 0;
  std::uint64_t plain_size_ = 0;
};

}  // namespace tracta

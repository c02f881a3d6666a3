#include "base/io/compression.hpp"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

#include "base/core/checksum.hpp"
#include "base/io/deflate.hpp"

namespace tracta {
namespace {

constexpr std::size_t kPackedBufferBytes = std::size_t{128} << 10;
/// Both libraries count bytes in 32 bits.
constexpr std::size_t kMaxBytesPerCall = std::size_t{1} << 30;

/// Feeds a decompressor, and starts it again for each further member.
class UnpackingSource : public ByteSource {
 public:
  explicit UnpackingSource(std::unique_ptr<ByteSource> packed)
      : ByteSource(packed->path()), packed_(std::move(packed)), buffer_(kPackedBufferBytes) {}

  std::size_t read(std::span<std::byte> bytes) final {
    std::size_t filled = 0;
    while (filled < bytes.size()) {
      if (waiting_.empty()) waiting_ = std::span(buffer_).first(packed_->read(buffer_));
      if (member_ended_) {
        if (!waiting_.empty() && waiting_.front() == std::byte{0}) skip_padding();
        if (waiting_.empty()) break;
        restart();
      }
      const bool starved = waiting_.empty();
      const Step step =
          unpack(waiting_, bytes.subspan(filled, std::min(bytes.size() - filled, kMaxBytesPerCall)));
      waiting_ = waiting_.subspan(step.consumed);
      filled += step.produced;
      member_ended_ = step.member_ended;
      if (starved && step.produced == 0 && !member_ended_) {
        throw damaged_file_error(path(), "the compressed data are cut short");
      }
    }
    return filled;
  }

 protected:
  struct Step {
    std::size_t consumed;
    std::size_t produced;
    bool member_ended;
  };
  virtual void restart() = 0;
  virtual Step unpack(std::span<std::byte> packed, std::span<std::byte> plain) = 0;

 private:
  /// Tapes and some archivers end a file with zeros. Zeros before more data are a hole, where a member was
  /// lost.
  void skip_padding() {
    for (; !waiting_.empty(); waiting_ = std::span(buffer_).first(packed_->read(buffer_))) {
      if (std::ranges::any_of(waiting_, [](std::byte byte) { return byte != std::byte{0}; }))
        throw damaged_file_error(path(), "the compressed data are broken by zeros");
    }
  }

  std::unique_ptr<ByteSource> packed_;
  std::vector<std::byte> buffer_;
  std::span<std::byte> waiting_;
  bool member_ended_ = true;
};

class GzipSource final : public UnpackingSource {
 public:
  using UnpackingSource::UnpackingSource;

 private:
  void restart() override {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    in_header_ = true;
  }

  Step unpack(std::span<std::byte> packed, std::span<std::byte> plain) override {
    state_.next_in = reinterpret_cast<std::uint8_t*>(packed.data());
    state_.avail_in = static_cast<std::uint32_t>(packed.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(plain.data());
    state_.avail_out = static_cast<std::uint32_t>(plain.size());
    // isal_inflate would read the header too, but forgets its flags where it spans two buffers.
    const int status = in_header_ ? isal_read_gzip_header(&state_, &header_) : isal_inflate(&state_);
    if (status < 0) throw damaged_file_error(path(), "the gzip data are damaged");
    if (in_header_ && status == ISAL_DECOMP_OK) {
      in_header_ = false;
      state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    return {packed.size() - state_.avail_in, plain.size() - state_.avail_out,
            state_.block_state == ISAL_BLOCK_FINISH};
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool in_header_ = true;
};

class Bzip2Source final : public UnpackingSource {
 public:
  using UnpackingSource::UnpackingSource;
  ~Bzip2Source() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  void restart() override {
    BZ2_bzDecompressEnd(&stream_);
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  Step unpack(std::span<std::byte> packed, std::span<std::byte> plain) override {
    stream_.next_in = reinterpret_cast<char*>(packed.data());
    stream_.avail_in = static_cast<unsigned>(packed.size());
    stream_.next_out = reinterpret_cast<char*>(plain.data());
    stream_.avail_out = static_cast<unsigned>(plain.size());
    const int status = BZ2_bzDecompress(&stream_);
    if (status < 0) throw damaged_file_error(path(), "the bzip2 data are damaged");
    return {packed.size() - stream_.avail_in, plain.size() - stream_.avail_out, status == BZ_STREAM_END};
  }

  bz_stream stream_{};
};

}  // namespace

std::unique_ptr<ByteSource> gunzip(std::unique_ptr<ByteSource> packed) {
  return std::make_unique<GzipSource>(std::move(packed));
}

std::unique_ptr<ByteSource> bunzip2(std::unique_ptr<ByteSource> packed) {
  return std::make_unique<Bzip2Source>(std::move(packed));
}

void GzipPiece::pack(std::span<const std::byte> plain) {
  packed_.resize(std::max(packed_.size(), plain.size() + plain.size() / 8 + 1024));
  packed_size_ = deflate_piece(plain, packed_, DeflateEnd::open, workspace_);
  checksum_ = crc32_of(plain);
  plain_size_ = plain.size();
}

std::span<const std::byte> GzipFrame::opening() {
  // RFC 1952: deflate, no name, no time, Unix.
  static constexpr std::array<std::uint8_t, 10> kOpening{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
  return std::as_bytes(std::span(kOpening));
}

void GzipFrame::account_for(const GzipPiece& piece) {
  checksum_ = static_cast<std::uint32_t>(
      crc32_combine(checksum_, piece.checksum_, static_cast<z_off_t>(piece.plain_size_)));
  plain_size_ += piece.plain_size_;
}

std::vector<std::byte> GzipFrame::closing() const {
  std::vector<std::byte> bytes{std::byte{3}, std::byte{0}};  // An empty final block.
  for (const std::uint32_t word : {checksum_, static_cast<std::uint32_t>(plain_size_)}) {
    for (int shift = 0; shift < 32; shift += 8) bytes.push_back(static_cast<std::byte>(word >> shift));
  }
  return bytes;
}

}  // namespace tracta

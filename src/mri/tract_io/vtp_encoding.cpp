#include "mri/tract_io/vtp_encoding.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/core/text.hpp"
#include "base/io/byte_reader.hpp"
#include "base/io/compression.hpp"

namespace tracta::mri {
namespace {

/// A source whose bytes come in pieces of its own choosing.
class PiecewiseSource : public ByteSource {
 public:
  explicit PiecewiseSource(std::unique_ptr<ByteSource> source)
      : ByteSource(source->path()), input_(std::move(source)) {}

  std::size_t read(std::span<std::byte> bytes) final {
    std::size_t filled = 0;
    while (filled < bytes.size()) {
      if (waiting_.empty()) waiting_ = next_piece();
      if (waiting_.empty()) break;
      const std::size_t count = waiting_.copy(reinterpret_cast<char*>(&bytes[filled]), bytes.size() - filled);
      waiting_.remove_prefix(count);
      filled += count;
    }
    return filled;
  }

 protected:
  /// Empty at the end.
  virtual std::string_view next_piece() = 0;

  ByteReader input_;

 private:
  std::string_view waiting_;
};

/// Ends at the first byte that is not base64. VTK pads the sizes apart from the data, so padding does not.
class Base64Source final : public PiecewiseSource {
 public:
  using PiecewiseSource::PiecewiseSource;

 private:
  std::string_view next_piece() override {
    static constexpr auto kDigits = [] {
      constexpr std::string_view kAlphabet =
          "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
      std::array<int, 256> digits{};
      digits.fill(-1);
      for (int i = 0; i < 64; ++i) digits[static_cast<unsigned char>(kAlphabet[i])] = i;
      return digits;
    }();
    plain_.clear();
    while (plain_.empty() && !ended_) {
      const std::string_view text = input_.peek(1);
      input_.consume(text.size());
      ended_ = text.empty();
      for (const char letter : text) {
        const int digit = kDigits[static_cast<unsigned char>(letter)];
        if (digit >= 0) {
          bits_ = bits_ << 6U | static_cast<unsigned>(digit);
          bit_count_ += 6;
          if (bit_count_ < 8) continue;
          bit_count_ -= 8;
          plain_ += static_cast<char>(bits_ >> bit_count_);
        } else if (letter == '=') {
          bit_count_ = 0;
        } else if (kBlanks.find(letter) == std::string_view::npos) {
          ended_ = true;
          break;
        }
      }
    }
    return plain_;
  }

  std::string plain_;
  unsigned bits_ = 0;
  unsigned bit_count_ = 0;
  bool ended_ = false;
};

std::uint64_t read_vtp_size(ByteReader& input, const VtpEncoding& encoding) {
  if (encoding.wide_sizes) return input.take_number<std::uint64_t>(encoding.big_endian);
  return input.take_number<std::uint32_t>(encoding.big_endian);
}

class SizedSource final : public PiecewiseSource {
 public:
  SizedSource(std::unique_ptr<ByteSource> source, const VtpEncoding& encoding)
      : PiecewiseSource(std::move(source)), left_(read_vtp_size(input_, encoding)) {}

 private:
  std::string_view next_piece() override {
    const std::string_view piece = input_.peek(1).substr(0, left_);
    input_.consume(piece.size());
    left_ -= piece.size();
    return piece;
  }

  std::uint64_t left_;
};

/// The number of blocks, the plain size of each and of the last, each packed size, and then the blocks.
class BlockSource final : public PiecewiseSource {
 public:
  BlockSource(std::unique_ptr<ByteSource> source, const VtpEncoding& encoding)
      : PiecewiseSource(std::move(source)) {
    const std::uint64_t blocks = read_vtp_size(input_, encoding);
    block_bytes_ = read_vtp_size(input_, encoding);
    last_bytes_ = read_vtp_size(input_, encoding);
    while (packed_sizes_.size() < blocks) packed_sizes_.push_back(read_vtp_size(input_, encoding));
  }

 private:
  std::string_view next_piece() override {
    if (next_ == packed_sizes_.size()) return {};
    const std::string_view packed = input_.take(packed_sizes_[next_++]);
    const std::uint64_t bytes = next_ == packed_sizes_.size() && last_bytes_ > 0 ? last_bytes_ : block_bytes_;
    plain_.resize(std::min(bytes, packed.size() * kMaxDeflateRatio));
    uLongf filled = plain_.size();
    if (uncompress(reinterpret_cast<Bytef*>(plain_.data()), &filled,
                   reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK ||
        filled != bytes) {
      throw damaged_file_error(path(), "its compressed data are damaged");
    }
    return plain_;
  }

  std::uint64_t block_bytes_ = 0;
  std::uint64_t last_bytes_ = 0;
  std::vector<std::uint64_t> packed_sizes_;
  std::size_t next_ = 0;
  std::string plain_;
};

}  // namespace

std::unique_ptr<ByteSource> open_vtp_array(const Path& path, std::uint64_t offset,
                                           const VtpEncoding& encoding) {
  std::unique_ptr<ByteSource> source = open_file(path, offset);
  if (encoding.base64) source = std::make_unique<Base64Source>(std::move(source));
  if (encoding.compressed) return std::make_unique<BlockSource>(std::move(source), encoding);
  return std::make_unique<SizedSource>(std::move(source), encoding);
}

}  // namespace tracta::mri

#include "mri/volume_io/stored_samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>

#include "base/core/text.hpp"
#include "base/io/compression.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::uint64_t kEverything = std::numeric_limits<std::uint64_t>::max();

/// As an Image holds them.
std::uint64_t sample_bytes_per_file(const ImageHeader& header) {
  return sample_count(header.image) / header.storage.files.size() * sample_bytes(header.image.type);
}

std::uint64_t bytes_per_file(const ImageHeader& header) {
  return header.storage.has_packed_bits ? (sample_bytes_per_file(header) + 7) / 8
                                        : sample_bytes_per_file(header);
}

Error cut_short_error(const Path& file, const ImageHeader& header) {
  const std::string claimant = file == header.path ? "its header" : header.path.string();
  return damaged_file_error(
      file, fmt::format("it is cut short: {} claims {} bytes of samples, more than it holds", claimant,
                        bytes_per_file(header)));
}

/// Where the encoded data begin.
std::uint64_t encoded_offset(const Path& file, const ImageHeader& header) {
  std::uint64_t offset = header.storage.offset;
  const auto source = open_file(file, offset);
  for (std::uint64_t lines = header.storage.skipped_lines; lines > 0;) {
    const std::string piece = source->read_text(4096);
    if (piece.empty()) throw cut_short_error(file, header);
    for (std::size_t at = 0; at < piece.size() && lines > 0; ++at, ++offset)
      lines -= piece[at] == '\n' ? 1 : 0;
  }
  return offset;
}

std::uint64_t raw_samples_offset(const Path& file, const ImageHeader& header) {
  const std::uint64_t start = encoded_offset(file, header) + header.storage.skipped_bytes.value_or(0);
  const std::uint64_t size = file_bytes(file);
  if (size < start + bytes_per_file(header)) throw cut_short_error(file, header);
  return header.storage.skipped_bytes ? start : size - bytes_per_file(header);
}

/// Samples that are written out as decimal numbers, or their bytes as hexadecimal digits.
class TextSamples final : public ByteSource {
 public:
  TextSamples(std::unique_ptr<ByteSource> text, const ImageHeader& header)
      : ByteSource(text->path()),
        text_(std::move(text)),
        type_(header.image.type),
        hex_(header.storage.encoding == Encoding::hex) {}

  /// In whole samples.
  std::size_t read(std::span<std::byte> bytes) override {
    return visit_sample_type(hex_ ? SampleType::uint8 : type_, [&]<class Sample>(Sample sample) {
      std::size_t filled = 0;
      for (; filled < bytes.size() && next_word(); filled += sizeof sample) {
        const char* const end = word_.data() + word_.size();
        std::from_chars_result result{};
        if constexpr (std::is_integral_v<Sample>) {
          result = std::from_chars(word_.data(), end, sample, hex_ ? 16 : 10);
        } else {
          const auto value = parse_number(word_);
          result.ptr = value ? end : nullptr;
          sample = static_cast<Sample>(value.value_or(0));
        }
        if (result.ec != std::errc{} || result.ptr != end) {
          throw damaged_file_error(path(), fmt::format("{} is not a sample of its type", excerpt(word_)));
        }
        std::memcpy(&bytes[filled], &sample, sizeof sample);
      }
      return filled;
    });
  }

 private:
  bool next_word() {
    word_.clear();
    while (word_.size() < (hex_ ? 2 : 1000)) {
      if (next_ == piece_.size()) {
        piece_ = text_->read_text(std::size_t{64} << 10);
        next_ = 0;
        if (piece_.empty()) return !word_.empty() && !hex_;
      }
      const char letter = piece_[next_++];
      const bool is_gap = letter == ',' || kBlanks.find(letter) != std::string_view::npos;
      if (!is_gap) word_ += letter;
      if (is_gap && !hex_ && !word_.empty()) break;
    }
    return true;
  }

  std::unique_ptr<ByteSource> text_;
  SampleType type_;
  bool hex_;
  std::string piece_;
  std::size_t next_ = 0;
  std::string word_;
};

/// A byte for each bit.
class BitSamples final : public ByteSource {
 public:
  explicit BitSamples(std::unique_ptr<ByteSource> packed)
      : ByteSource(packed->path()), packed_(std::move(packed)) {}

  std::size_t read(std::span<std::byte> bytes) override {
    for (std::size_t filled = 0; filled < bytes.size(); ++filled, ++next_bit_) {
      if (next_bit_ == 8 * piece_.size()) {
        piece_ = packed_->read_text(std::size_t{64} << 10);
        next_bit_ = 0;
        if (piece_.empty()) return filled;
      }
      bytes[filled] = static_cast<std::byte>(piece_[next_bit_ / 8]) >> (7 - next_bit_ % 8) & std::byte{1};
    }
    return bytes.size();
  }

 private:
  std::unique_ptr<ByteSource> packed_;
  std::string piece_;
  std::size_t next_bit_ = 0;
};

bool is_compressed(Encoding encoding) { return encoding == Encoding::gzip || encoding == Encoding::bzip2; }

std::unique_ptr<ByteSource> open_at_first_sample(const Path& file, const ImageHeader& header) {
  const SampleStorage& storage = header.storage;
  if (storage.encoding == Encoding::raw) return open_file(file, raw_samples_offset(file, header));
  const std::uint64_t offset = encoded_offset(file, header);
  if (!is_compressed(storage.encoding)) {
    return std::make_unique<TextSamples>(open_file(file, offset + storage.skipped_bytes.value_or(0)), header);
  }
  const auto unpack = [&] {
    return (storage.encoding == Encoding::gzip ? gunzip : bunzip2)(open_file(file, offset));
  };
  std::uint64_t before = storage.skipped_bytes.value_or(0);
  if (!storage.skipped_bytes) {
    // Only a first pass can tell how long the unpacked data are.
    const std::uint64_t total = unpack()->skip(kEverything);
    before = total - std::min(total, bytes_per_file(header));
  }
  auto source = unpack();
  source->skip(before);
  return source;
}

class StoredSamples final : public ByteSource {
 public:
  explicit StoredSamples(const ImageHeader& header) : ByteSource(header.path), header_(header) {}

  std::size_t read(std::span<std::byte> bytes) override {
    std::size_t filled = 0;
    while (filled < bytes.size() && (left_in_file_ > 0 || next_file_ < header_.storage.files.size())) {
      if (left_in_file_ == 0) {
        file_ = open_at_first_sample(header_.storage.files[next_file_++], header_);
        if (header_.storage.has_packed_bits) file_ = std::make_unique<BitSamples>(std::move(file_));
        left_in_file_ = sample_bytes_per_file(header_);
      }
      const std::size_t wanted = std::min<std::uint64_t>(left_in_file_, bytes.size() - filled);
      if (file_->read(bytes.subspan(filled, wanted)) != wanted) throw cut_short_error(file_->path(), header_);
      filled += wanted;
      left_in_file_ -= wanted;
      if (left_in_file_ == 0 && is_compressed(header_.storage.encoding)) file_->skip(kEverything);
    }
    return filled;
  }

 private:
  const ImageHeader& header_;
  std::unique_ptr<ByteSource> file_;
  std::size_t next_file_ = 0;
  std::uint64_t left_in_file_ = 0;
};

}  // namespace

void check_stored_size(const ImageHeader& header) {
  const std::uint64_t needed = bytes_per_file(header);
  const std::uint64_t in_memory = sample_bytes_per_file(header) * header.storage.files.size();
  if (in_memory > kMaxImageBytes) {
    throw file_error(header.path,
                     fmt::format("its header claims {} GiB of samples, past the limit of {} GiB",
                                 in_memory >> 30, kMaxImageBytes >> 30),
                     "If that is true, crop the image; if not, export it again");
  }
  for (const Path& file : header.storage.files) {
    const std::uint64_t size = file_bytes(file);
    const Encoding encoding = header.storage.encoding;
    if (encoding == Encoding::raw) raw_samples_offset(file, header);
    if ((encoding == Encoding::gzip && needed / kMaxDeflateRatio > size) ||
        (!is_compressed(encoding) && needed / sample_bytes(header.image.type) > size)) {
      throw cut_short_error(file, header);
    }
  }
}

std::shared_ptr<const void> map_stored_samples(const ImageHeader& header) {
  const SampleStorage& storage = header.storage;
  if (storage.encoding != Encoding::raw || storage.swap_bytes || storage.files.size() > 1 ||
      storage.volume_axis < 3 || storage.reverses_volumes || storage.has_packed_bits) {
    return nullptr;
  }
  const std::uint64_t offset = raw_samples_offset(storage.files.front(), header);
  if (offset % sample_bytes(header.image.type) != 0) return nullptr;
  const std::shared_ptr<const std::byte> file = map_file(storage.files.front());
  return {file, file.get() + offset};
}

std::unique_ptr<ByteSource> open_stored_samples(const ImageHeader& header) {
  return std::make_unique<StoredSamples>(header);
}

}  // namespace tracta::mri

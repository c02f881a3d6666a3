#include "base/io/byte_reader.hpp"

#include <algorithm>

#include "base/core/limits.hpp"

namespace tracta {
namespace {

bool is_blank_byte(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

}  // namespace

Error early_end_error(const Path& path) { return damaged_file_error(path, "it is cut short"); }

void ByteReader::refill(std::size_t count) {
  if (begin_ > 0) std::copy(buffer_.data() + begin_, buffer_.data() + end_, buffer_.data());
  dropped_ += begin_;
  end_ -= begin_;
  begin_ = 0;
  while (end_ < count) {
    // Grows as data arrive, so a size that a file merely claims costs nothing.
    if (end_ == buffer_.size()) buffer_.resize(2 * end_);
    const std::size_t got = source_->read(std::as_writable_bytes(std::span(buffer_).subspan(end_)));
    if (got == 0) return;
    end_ += got;
  }
}

std::string_view ByteReader::take(std::size_t count) {
  const std::string_view bytes = peek(count);
  if (bytes.size() < count) throw early_end_error(path());
  consume(count);
  return bytes.substr(0, count);
}

void ByteReader::skip(std::uint64_t count) {
  while (count > 0) count -= take(std::min<std::uint64_t>(count, buffer_.size())).size();
}

template <class Predicate>
std::string_view ByteReader::peek_until(Predicate is_end) {
  for (std::size_t searched = 0; searched <= kMaxHeaderBytes;) {
    const std::string_view bytes = peek(searched + 1);
    const auto* const end = std::find_if(bytes.begin() + searched, bytes.end(), is_end);
    if (end != bytes.end() || bytes.size() == searched) return {bytes.begin(), end};
    searched = bytes.size();
  }
  throw damaged_file_error(path(), "a line of it is longer than 16 MiB");
}

std::optional<std::string_view> ByteReader::line() {
  std::string_view text = peek_until([](char byte) { return byte == '\n'; });
  if (begin_ == end_) return std::nullopt;
  consume(std::min(text.size() + 1, end_ - begin_));
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

std::string_view ByteReader::word() {
  for (std::string_view next = peek(1); !next.empty() && is_blank_byte(next[0]); next = peek(1)) consume(1);
  const std::string_view text = peek_until([](char byte) { return is_blank_byte(byte) || byte == '<'; });
  consume(text.size());
  return text;
}

}  // namespace tracta

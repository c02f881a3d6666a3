#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/byte_source.hpp"

namespace tracta {

/// A buffer over a source, for parsers. What it returns is valid until the next call.
class ByteReader {
 public:
  explicit ByteReader(std::unique_ptr<ByteSource> source, std::size_t buffer_bytes = std::size_t{64} << 10)
      : source_(std::move(source)), buffer_(buffer_bytes) {}

  /// The bytes that are waiting: at least `count`, unless the data end first.
  std::string_view peek(std::size_t count) {
    if (end_ - begin_ < count) refill(count);
    return {buffer_.data() + begin_, end_ - begin_};
  }
  /// Passes over bytes that `peek` showed.
  void consume(std::size_t count) { begin_ += count; }

  void skip_byte_order_mark() {
    if (peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) consume(kByteOrderMark.size());
  }

  /// Exactly `count` bytes. Throws where the data end first.
  std::string_view take(std::size_t count);
  template <class Number>
  Number take_number(bool big_endian) {
    return load_number<Number>(&take(sizeof(Number))[0], big_endian);
  }
  void skip(std::uint64_t count);
  /// Without its end, which is LF or CRLF.
  std::optional<std::string_view> line();
  /// The next run of bytes that are neither blanks nor `<`. Empty where there is none.
  std::string_view word();

  /// Bytes consumed so far.
  std::uint64_t position() const { return dropped_ + begin_; }
  const Path& path() const { return source_->path(); }

 private:
  void refill(std::size_t count);
  template <class Predicate>
  std::string_view peek_until(Predicate is_end);

  std::unique_ptr<ByteSource> source_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t dropped_ = 0;
};

Error early_end_error(const Path& path);

}  // namespace tracta

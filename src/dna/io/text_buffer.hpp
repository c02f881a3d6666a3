#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>

#include "dna/io/letters.hpp"

namespace tracta::dna {

/// Growing text with the padding that letters.hpp needs. Unlike a string it does not clear the room that
/// it makes, and a chromosome grows in it without being copied.
class TextBuffer {
 public:
  TextBuffer() { grow(0); }

  char* data() { return block_.get() + kLetterPadding; }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {block_.get() + kLetterPadding, size_}; }
  void clear() { size_ = 0; }

  /// Where up to `count` more bytes may be written. Follow it with `end_at`.
  char* room(std::size_t count) {
    if (size_ + count > capacity_) grow(std::max(size_ + count, 2 * capacity_));
    return data() + size_;
  }
  void end_at(const char* end) { size_ = static_cast<std::size_t>(end - data()); }
  void append(std::string_view text) { end_at(std::copy(text.begin(), text.end(), room(text.size()))); }

 private:
  struct Free {
    void operator()(char* block) const { std::free(block); }
  };

  void grow(std::size_t capacity) {
    void* const grown = std::realloc(block_.get(), capacity + 2 * kLetterPadding);
    if (grown == nullptr) throw std::bad_alloc();
    [[maybe_unused]] const char* const moved = block_.release();
    block_.reset(static_cast<char*>(grown));
    capacity_ = capacity;
  }

  std::unique_ptr<char, Free> block_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace tracta::dna

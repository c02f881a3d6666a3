#pragma once

#include <cstddef>
#include <memory>

namespace tracta {

/// Zeroed memory, aligned to a page, that costs nothing until it is touched. Large blocks ask for huge
/// pages, which make the first touch several times cheaper and random reads miss the TLB less.
std::shared_ptr<void> allocate_pages(std::size_t bytes);

template <class T>
std::shared_ptr<T[]> allocate_zeroed(std::size_t count) {
  const std::shared_ptr<void> pages = allocate_pages(count * sizeof(T));
  return {pages, static_cast<T*>(pages.get())};
}

}  // namespace tracta

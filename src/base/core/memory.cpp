#include "base/core/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace tracta {

#if defined(__SANITIZE_ADDRESS__)

// AddressSanitizer sees only what comes from the heap.
std::shared_ptr<void> allocate_pages(std::size_t bytes) {
  static constexpr std::align_val_t kPage{4096};
  void* block = std::memset(::operator new(bytes, kPage), 0, bytes);
  return {block, [](void* pointer) { ::operator delete(pointer, kPage); }};
}

#else

std::shared_ptr<void> allocate_pages(std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const bool huge = bytes >= kHugePage;
  const std::size_t mapped = huge ? bytes + kHugePage : std::max<std::size_t>(bytes, 1);
  void* const base = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) throw std::bad_alloc();
  void* start = base;
  if (huge) {
    std::size_t space = mapped;
    std::align(kHugePage, bytes, start, space);
    madvise(start, bytes, MADV_HUGEPAGE);
  }
  return {start, [base, mapped](void*) { munmap(base, mapped); }};
}

#endif

}  // namespace tracta

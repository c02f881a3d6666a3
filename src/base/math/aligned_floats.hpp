#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstddef>
#include <new>

namespace tracta {

/// Zeroed, and aligned for vectors.
class AlignedFloats {
 public:
  explicit AlignedFloats(std::size_t count = 0) { reserve(count); }

  /// Loses the values if it grows.
  void reserve(std::size_t count) {
    if (count <= count_) return;
    values_ = hwy::AllocateAligned<float>(count_ = count);
    if (!values_) throw std::bad_alloc();
    std::fill_n(values_.get(), count, 0.0F);
  }
  float* data() const { return values_.get(); }

 private:
  std::size_t count_ = 0;
  hwy::AlignedFreeUniquePtr<float[]> values_;
};

}  // namespace tracta

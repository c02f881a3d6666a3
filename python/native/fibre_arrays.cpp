#include "python/native/fibre_arrays.hpp"

#include <algorithm>

#include "tracta/error.hpp"

namespace tracta::python {

void FibreCollector::add(const FibreBatch& batch) {
  for (const std::size_t end : std::span(batch.offsets).subspan(1))
    offsets_.push_back(static_cast<std::int64_t>(size_ + end));
  if (size_ + batch.points.size() > capacity_) reserve(2 * (size_ + batch.points.size()));
  std::ranges::copy(batch.points, points_.get() + size_);
  size_ += batch.points.size();
}

nb::tuple FibreCollector::release() {
  reserve(size_ + 1);
  return nb::make_tuple(
      array_over(std::shared_ptr<const void>(std::move(points_)), {size_, 3}, nb::dtype<float>()),
      rows_from<std::int64_t>(std::move(offsets_)));
}

void FibreCollector::reserve(std::size_t capacity) {
  Point* const old = points_.release();
  auto* const moved = static_cast<Point*>(std::realloc(old, capacity * sizeof(Point)));
  points_.reset(moved != nullptr ? moved : old);
  if (moved == nullptr) throw std::bad_alloc();
  capacity_ = capacity;
}

FibreArrays::FibreArrays(const Packed<float, nb::shape<-1, 3>>& points,
                         const Packed<std::int64_t, nb::ndim<1>>& offsets)
    : points_(points), offsets_(offsets.data(), offsets.data() + offsets.size()) {
  if (offsets_.empty() || offsets_.front() != 0 || offsets_.back() != points.shape(0) ||
      !std::ranges::is_sorted(offsets_)) {
    throw UsageError("the fibres' offsets must rise from 0 to the number of their points.");
  }
}

std::span<const Point> FibreArrays::fibre(std::size_t index) const {
  return items_of<Point>(points_).subspan(offsets_[index], offsets_[index + 1] - offsets_[index]);
}

mri::FibreSource FibreArrays::source() const {
  constexpr std::size_t kBatchPoints = 1 << 14;
  return [this, next = std::size_t{0}](FibreBatch& batch) mutable {
    for (batch.clear(); next < size() && batch.points.size() + batch.size() < kBatchPoints;
         batch.end_fibre()) {
      const std::span<const Point> points = fibre(next++);
      batch.points.insert(batch.points.end(), points.begin(), points.end());
    }
    return batch.size() > 0;
  };
}

}  // namespace tracta::python

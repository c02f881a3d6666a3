// Fibres as two arrays: all points end to end, and where each fibre starts.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "mri/tract_io/fibre_file.hpp"
#include "mri/tracts/weights.hpp"
#include "python/native/arrays.hpp"

namespace tracta::python {

/// Touches no Python object before `release`.
class FibreCollector {
 public:
  void add(const FibreBatch& batch);
  /// The points and the offsets.
  nb::tuple release();

 private:
  /// By `realloc`, which moves a large block's pages, where a vector would copy them and need twice the room.
  void reserve(std::size_t capacity);

  std::unique_ptr<Point, decltype(&std::free)> points_{nullptr, std::free};
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::vector<std::int64_t> offsets_{0};
};

/// Pairs of `bytes`.
nb::list properties_of(const mri::FibreHeader& header);

/// A caller's arrays.
class FibreArrays {
 public:
  /// Throws UsageError unless the offsets rise from 0 to the number of points.
  FibreArrays(const Packed<float, nb::shape<-1, 3>>& points,
              const Packed<std::int64_t, nb::ndim<1>>& offsets);

  std::size_t size() const { return offsets_.size() - 1; }
  std::span<const Point> fibre(std::size_t index) const;
  /// From the first fibre, in bounded batches. This object must outlive it.
  mri::FibreSource source() const;
  /// The same with weights, unless they are null.
  mri::FibreSource source(const mri::GivenWeights* weights) const {
    return mri::with_weights(source(), weights, "fibres");
  }

 private:
  Packed<float, nb::shape<-1, 3>> points_;
  std::vector<std::size_t> offsets_;
};

}  // namespace tracta::python

#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "tracta/fibres.hpp"

namespace tracta::viewer {

/// Every fibre of a stream, or every second, fourth and so on: as many as fit. A file may be sorted, so one
/// that is too large is thinned and not cut short.
class EvenSample {
 public:
  /// It holds so many points, and so many fibres, but one fibre of any length.
  EvenSample(std::size_t most_points, std::size_t most_fibres)
      : most_points_(most_points), most_fibres_(most_fibres) {}

  /// So that the points need not be moved as they grow.
  void expect(std::size_t points) { fibres_.points.reserve(std::min(points, most_points_)); }

  void add(std::span<const Point> fibre) {
    const std::uint64_t index = seen_++;
    const auto fits = [&] {
      return fibres_.points.size() + fibre.size() <= most_points_ && fibres_.size() < most_fibres_;
    };
    while (index > 0 && index % stride_ == 0 && !fits()) halve();
    if (index % stride_ != 0) return;
    fibres_.points.insert(fibres_.points.end(), fibre.begin(), fibre.end());
    fibres_.end_fibre();
  }

  const FibreBatch& fibres() const { return fibres_; }
  bool is_whole() const { return stride_ == 1; }

 private:
  void halve() {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < fibres_.size(); index += 2, ++kept) {
      const std::span<const Point> fibre = fibres_.fibre(index);
      if (index > 0 && fibres_.offsets[kept] < fibres_.offsets[index])
        std::ranges::copy(fibre, fibres_.points.data() + fibres_.offsets[kept]);
      fibres_.offsets[kept + 1] = fibres_.offsets[kept] + fibre.size();
    }
    fibres_.offsets.resize(kept + 1);
    fibres_.points.resize(fibres_.offsets.back());
    stride_ *= 2;
  }

  std::size_t most_points_;
  std::size_t most_fibres_;
  std::uint64_t seen_ = 0;
  std::uint64_t stride_ = 1;
  FibreBatch fibres_;
};

}  // namespace tracta::viewer

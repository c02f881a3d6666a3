#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace [[gnu::visibility("default")]] tracta {

/// World RAS millimetres.
struct Point {
  float x, y, z;

  bool operator==(const Point&) const = default;
};

/// A bounded run of fibres, end to end.
struct FibreBatch {
  std::vector<Point> points;
  /// Fibre i is the points from `offsets[i]` up to `offsets[i + 1]`.
  std::vector<std::size_t> offsets{0};
  /// Empty, or one for each fibre. None is negative.
  std::vector<double> weights;

  std::size_t size() const { return offsets.size() - 1; }
  std::span<const Point> fibre(std::size_t index) const {
    return {points.data() + offsets[index], offsets[index + 1] - offsets[index]};
  }
  double weight(std::size_t index) const { return weights.empty() ? 1 : weights[index]; }
  /// Makes a fibre of the points added since the last one.
  void end_fibre() { offsets.push_back(points.size()); }
  void clear() {
    points.clear();
    offsets.assign(1, 0);
    weights.clear();
  }
};

/// Called with one batch at a time, in order, from any of the job's threads.
using FibreSink = std::function<void(const FibreBatch&)>;

/// Replaces the batch with the next fibres, or returns false once there are none. It is called from any of
/// the job's threads, one at a time.
using FibreSource = std::function<bool(FibreBatch&)>;

}  // namespace tracta

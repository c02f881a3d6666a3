#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/math/algebra.hpp"

namespace tracta::mri {

/// Places points at even distances along a fibre, from its first point to its last.
class Resampler {
 public:
  /// False for a fibre without length.
  bool measure(std::span<const Point> fibre) {
    fibre_ = fibre;
    distances_.assign(std::max<std::size_t>(fibre.size(), 1), 0);
    for (std::size_t i = 1; i < fibre.size(); ++i) {
      distances_[i] = distances_[i - 1] + norm(to_vec3(fibre[i]) - to_vec3(fibre[i - 1]));
    }
    return distances_.back() > 0;
  }

  double length() const { return distances_.back(); }

  /// There are at least two nodes.
  void place(std::span<Point> nodes) const {
    const double spacing = distances_.back() / static_cast<double>(nodes.size() - 1);
    std::size_t step = 1;
    for (std::size_t node = 0; node + 1 < nodes.size(); ++node) {
      const double distance = spacing * static_cast<double>(node);
      while (distances_[step] <= distance) ++step;
      const double share = (distance - distances_[step - 1]) / (distances_[step] - distances_[step - 1]);
      const Vec3 from = to_vec3(fibre_[step - 1]);
      nodes[node] = to_point(from + share * (to_vec3(fibre_[step]) - from));
    }
    nodes.back() = fibre_.back();
  }

 private:
  std::span<const Point> fibre_;
  std::vector<double> distances_;
};

}  // namespace tracta::mri

// A corrected voxel holds the signal between the places to which its two faces were shifted. So its residual
// is the difference, between those faces, of how much more signal one image has up to there than the other.
// That needs no derivative of an image, and gives each line a tridiagonal Hessian, which preconditions the
// conjugate gradients of each Gauss–Newton step. Coarser copies give the start.
#include "mri/preprocess/field_solver.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/registration/warp.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kLeastHalvedLength = 12;

template <class Work>
void for_each_face(std::size_t first, std::size_t end, Work work) {
#pragma omp simd
  for (std::size_t i = first; i < end; ++i) work(i);
}

/// A value for each face, with a plane of zeros before them and after, so that every face has neighbours.
class Faces {
 public:
  explicit Faces(const Size& cells) : plane_(cells[0] * cells[1]), values_(plane_ * (cells[2] + 3)) {}

  float* data() { return &values_[plane_]; }
  const float* data() const { return &values_[plane_]; }
  std::size_t size() const { return values_.size() - 2 * plane_; }

  double dot(const Faces& other) const {
    double total = 0;
    for (std::size_t first = 0; first < size(); first += plane_) {
      const float *const a = data() + first, *const b = other.data() + first;
      const std::size_t count = plane_;
      float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
      for (std::size_t i = 0; i < count; ++i) sum += a[i] * b[i];
      total += sum;
    }
    return total;
  }

  /// Becomes a + factor · b.
  void blend(const Faces& a, double factor, const Faces& b) {
    for_each_face(0, size(),
                  [to = data(), x = a.data(), y = b.data(), f = static_cast<float>(factor)](std::size_t i) {
                    to[i] = x[i] + f * y[i];
                  });
  }

 private:
  std::size_t plane_;
  std::vector<float> values_;
};

/// The signal of each line up to any place, where it runs straight between the voxel centres.
class LineIntegrals {
 public:
  LineIntegrals(const std::vector<float>& image, const Size& size)
      : plane_(size[0] * size[1]), length_(size[2]), knots_(plane_ * (length_ + 3)) {
    for (std::size_t i = plane_; i < knots_.size(); ++i) {
      const float value = i - plane_ < image.size() ? image[i - plane_] : 0;
      knots_[i] = {value, knots_[i - plane_].integral + (knots_[i - plane_].value + value) / 2};
    }
  }

  struct Knot {
    float value = 0;
    float integral = 0;
  };

  /// `place` counts faces.
  Knot at(std::size_t line, float place) const {
    const float within = std::clamp(place + 0.5F, 0.0F, static_cast<float>(length_ + 1));
    const auto below = static_cast<int>(within);
    const float t = within - static_cast<float>(below);
    const Knot& start = knots_[below * plane_ + line];
    const float value = start.value + t * (knots_[(below + 1) * plane_ + line].value - start.value);
    return {value, start.integral + t * (start.value + value) / 2};
  }

 private:
  std::size_t plane_;
  std::size_t length_;
  /// From one voxel before the line to two after it.
  std::vector<Knot> knots_;
};

class FieldLevel {
 public:
  explicit FieldLevel(const OpposedPair& pair)
      : pair_(pair),
        plane_(pair.size[0] * pair.size[1]),
        faces_(plane_ * (pair.size[2] + 1)),
        integrals_{{{pair.images[0], pair.size}, {pair.images[1], pair.size}}},
        links_{{Faces(pair.size), Faces(pair.size), Faces(pair.size)}},
        excess_(pair.size),
        brightness_(pair.size),
        diagonal_(pair.size),
        along_(pair.size),
        pivots_(pair.size) {
    // Of the squared gradient of the shift, against the squared residual.
    constexpr double kSmoothness = 100;
    const Size size{pair.size[0], pair.size[1], pair.size[2] + 1};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto weight =
          static_cast<float>(kSmoothness * std::pow(pair.voxel_mm[2] / pair.voxel_mm[axis], 2));
      const std::size_t run = strides_of(size)[axis] * size[axis];
      for (std::size_t first = 0; first < faces_; first += run)
        std::fill_n(links_[axis].data() + first, run - strides_of(size)[axis], weight);
    }
  }

  void improve(Faces& shift, int most_steps, const Host& host) {
    unfold(shift);
    Faces slope(pair_.size), tried(pair_.size);
    double cost = evaluate(shift, slope);
    for (int step = 0; step < most_steps; ++step) {
      throw_if_cancelled(host.execution);
      const Faces change = newton_step(slope);
      const double before = cost;
      for (int halvings = 0; halvings < 5; ++halvings) {
        tried.blend(shift, -std::ldexp(1.0, -halvings), change);
        unfold(tried);
        cost = evaluate(tried, slope);
        if (cost < before) break;
      }
      if (!(cost < before)) return;
      std::swap(shift, tried);
      if (cost > 0.99 * before) return;
    }
  }

 private:
  /// The mean of the two nearest shifts, from below and from above, that keep a twentieth of every voxel.
  void unfold(Faces& shift) const {
    const float steepest = 0.95F / std::max(std::abs(pair_.shares[0]), std::abs(pair_.shares[1]));
    Faces upper = shift;
    float *const low = shift.data(), *const high = upper.data();
    const auto bound = [=, plane = plane_](std::size_t to, std::size_t from) {
      for_each_face(0, plane, [=](std::size_t i) {
        const float most = low[from + i] + steepest, least = high[from + i] - steepest;
        low[to + i] = low[to + i] < most ? low[to + i] : most;
        high[to + i] = high[to + i] > least ? high[to + i] : least;
      });
    };
    for (std::size_t first = plane_; first < faces_; first += plane_) bound(first, first - plane_);
    for (std::size_t first = faces_ - plane_; first > 0; first -= plane_) bound(first - plane_, first);
    for_each_face(0, faces_, [=](std::size_t i) { low[i] = (low[i] + high[i]) / 2; });
  }

  /// Returns twice the cost, and leaves its gradient.
  double evaluate(const Faces& shift, Faces& slope) {
    float *const excess = excess_.data(), *const brightness = brightness_.data(), *const to = slope.data();
    const float* const d = shift.data();
    const auto [up, down] = pair_.shares;
    for (std::size_t face = 0, i = 0; face <= pair_.size[2]; ++face) {
      for (std::size_t line = 0; line < plane_; ++line, ++i) {
        const auto first = integrals_[0].at(line, static_cast<float>(face) + up * d[i]);
        const auto second = integrals_[1].at(line, static_cast<float>(face) + down * d[i]);
        excess[i] = first.integral - second.integral;
        brightness[i] = up * first.value - down * second.value;
      }
    }
    const std::size_t plane = plane_, width = pair_.size[0];
    const float *const x = links_[0].data(), *const y = links_[1].data(), *const z = links_[2].data();
    for_each_face(0, faces_, [=](std::size_t i) {
      const float* const at = d + i;
      to[i] = x[i] * (*at - at[1]) + *(x + i - 1) * (*at - *(at - 1)) + y[i] * (*at - at[width]) +
              *(y + i - width) * (*at - *(at - width)) + z[i] * (*at - at[plane]) +
              *(z + i - plane) * (*at - *(at - plane));
    });
    const double roughness = slope.dot(shift);
    // The excess becomes the residual of the voxel after each face.
    for (std::size_t first = 0; first + plane < faces_; first += plane)
      for_each_face(first, first + plane, [=](std::size_t i) { excess[i] = excess[i + plane] - excess[i]; });
    std::fill_n(excess + faces_ - plane, plane, 0.0F);
    for_each_face(0, faces_,
                  [=](std::size_t i) { to[i] += brightness[i] * (*(excess + i - plane) - excess[i]); });
    return roughness + excess_.dot(excess_);
  }

  void factorise() {
    const std::size_t plane = plane_, width = pair_.size[0];
    const float *const x = links_[0].data(), *const y = links_[1].data(), *const z = links_[2].data(),
                       *const q = brightness_.data();
    float *const diagonal = diagonal_.data(), *const along = along_.data(), *const pivots = pivots_.data();
    for (std::size_t first = 0; first < faces_; first += plane) {
      const float voxels = first == 0 || first + plane == faces_ ? 1 : 2;
      for_each_face(first, first + plane, [=](std::size_t i) {
        // The 1 keeps a lone line without signal from being singular.
        diagonal[i] = 1 + voxels * q[i] * q[i] + x[i] + *(x + i - 1) + y[i] + *(y + i - width) + z[i] +
                      *(z + i - plane);
        along[i] = q[i] * q[i + plane] + z[i];
        pivots[i] = 1 / (diagonal[i] - *(along + i - plane) * *(along + i - plane) * *(pivots + i - plane));
      });
    }
  }

  void precondition(const Faces& from, Faces& solution) const {
    const std::size_t plane = plane_;
    const float *const along = along_.data(), *const pivots = pivots_.data(), *const right = from.data();
    float* const to = solution.data();
    for (std::size_t first = 0; first < faces_; first += plane)
      for_each_face(first, first + plane, [=](std::size_t i) {
        to[i] = pivots[i] * (right[i] + *(along + i - plane) * *(to + i - plane));
      });
    for (std::size_t end = faces_; end > 0; end -= plane)
      for_each_face(end - plane, end, [=](std::size_t i) { to[i] += pivots[i] * along[i] * to[i + plane]; });
  }

  void times_hessian(const Faces& vector, Faces& product) const {
    const std::size_t plane = plane_, width = pair_.size[0];
    const float *const x = links_[0].data(), *const y = links_[1].data(), *const z = along_.data(),
                       *const diagonal = diagonal_.data();
    for_each_face(0, faces_, [=, to = product.data(), v = vector.data()](std::size_t i) {
      const float* const at = v + i;
      to[i] = diagonal[i] * *at - x[i] * at[1] - *(x + i - 1) * *(at - 1) - y[i] * at[width] -
              *(y + i - width) * *(at - width) - z[i] * at[plane] - *(z + i - plane) * *(at - plane);
    });
  }

  Faces newton_step(Faces residual) {
    constexpr int kMostRounds = 8;
    factorise();
    Faces solution(pair_.size), direction(pair_.size), product(pair_.size);
    precondition(residual, direction);
    double size = residual.dot(direction);
    const double enough = 0.01 * size;
    for (int round = 0; round < kMostRounds && size > enough; ++round) {
      times_hessian(direction, product);
      const double length = size / direction.dot(product);
      if (!std::isfinite(length)) break;
      solution.blend(solution, length, direction);
      residual.blend(residual, -length, product);
      precondition(residual, product);
      const double last = std::exchange(size, residual.dot(product));
      direction.blend(product, size / last, direction);
    }
    return solution;
  }

  const OpposedPair& pair_;
  std::size_t plane_;
  std::size_t faces_;
  std::array<LineIntegrals, 2> integrals_;
  /// The weight of smoothness between each face and the next along each axis, and 0 where there is no next.
  std::array<Faces, 3> links_;
  Faces excess_;
  /// How the excess changes with the shift.
  Faces brightness_;
  /// Of the Hessian. The entries along a line are negated, and the pivots inverted.
  Faces diagonal_;
  Faces along_;
  Faces pivots_;
};

OpposedPair halved(const OpposedPair& pair, const Size& factor) {
  OpposedPair half{.shares = pair.shares};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    half.size[axis] = (pair.size[axis] + factor[axis] - 1) / factor[axis];
    half.voxel_mm[axis] = pair.voxel_mm[axis] * static_cast<double>(factor[axis]);
  }
  const float share = 1 / static_cast<float>(voxels_in(factor));
  for (std::size_t image = 0; image < 2; ++image) {
    half.images[image].resize(voxels_in(half.size));
    for (std::size_t row = 0; row < pair.size[1] * pair.size[2]; ++row) {
      const float* const from = &pair.images[image][row * pair.size[0]];
      float* const to = &half.images[image][(row / pair.size[1] / factor[2] * half.size[1] +
                                             row % pair.size[1] / factor[1]) *
                                            half.size[0]];
      for (std::size_t x = 0; x < pair.size[0]; ++x) to[x >> (factor[0] - 1)] += share * from[x];
    }
  }
  return half;
}

/// Interpolates linearly, one plane of faces at a time.
Faces refined(const Faces& coarse, const Size& coarse_cells, const Size& factor, const Size& cells,
              CpuBackend backend) {
  const Size size{coarse_cells[0], coarse_cells[1], coarse_cells[2] + 1};
  const std::size_t plane = cells[0] * cells[1];
  SamplePoints points;
  for (std::size_t i = 0; i < plane; ++i) points.add(voxel_coordinates({cells}, i));
  finish_points(points, {}, size, backend);
  Warp warp;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    warp.affine.linear[axis][axis] = 1 / static_cast<double>(factor[axis]);
    warp.affine.offset[axis] = factor[axis] == 2 ? -0.25 : 0;
  }
  // This also takes out the Jacobian by which samples are multiplied.
  const auto to_fine_voxels = static_cast<float>(voxels_in(factor));
  Faces fine(cells);
  Sampled sampled;
  for (std::size_t face = 0; face <= cells[2]; ++face) {
    warp.affine.offset[2] = static_cast<double>(face) / static_cast<double>(factor[2]);
    sample_at(points, {{coarse.data(), coarse.size()}, size, {.end = size}}, warp, Gradients::without,
              backend, sampled);
    for (std::size_t i = 0; i < plane; ++i)
      fine.data()[face * plane + i] = to_fine_voxels * sampled.values[i];
  }
  return fine;
}

/// `depth` counts the halvings so far.
Faces shift_from_coarser(const OpposedPair& pair, int depth, bool is_rough, const Host& host) {
  Size factor{};
  for (std::size_t axis = 0; axis < 3; ++axis)
    factor[axis] = pair.size[axis] >= (axis == 2 ? kLeastHalvedLength : 4) ? 2 : 1;
  Faces shift(pair.size);
  if (factor[2] == 2) {
    const OpposedPair half = halved(pair, factor);
    shift =
        refined(shift_from_coarser(half, depth + 1, false, host), half.size, factor, pair.size, host.backend);
    if (is_rough) return shift;
  }
  FieldLevel(pair).improve(shift, depth == 0 ? 5 : 12, host);
  return shift;
}

}  // namespace

std::vector<float> solve_shift(const OpposedPair& pair, bool is_rough, const Host& host) {
  const Faces shift = shift_from_coarser(pair, 0, is_rough, host);
  return {shift.data(), shift.data() + shift.size()};
}

}  // namespace tracta::mri

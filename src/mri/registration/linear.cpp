#include "mri/registration/linear.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "mri/registration/joint_histogram.hpp"
#include "mri/registration/pose.hpp"
#include "mri/volume/morphology.hpp"
#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

/// Three rows of a matrix and an offset.
constexpr std::size_t kAffineTerms = 12;

struct LinearMatch {
  Affine affine;
  /// In nats for each sampled point, of which those that the other image misses give none.
  double information = 0;
};

void move_points(const Affine& affine, const SamplePoints& from, SamplePoints& to) {
  const auto &x = from.coordinates[0], &y = from.coordinates[1], &z = from.coordinates[2];
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Point row = to_point(affine.linear[axis]);
    const auto offset = static_cast<float>(affine.offset[axis]);
    std::vector<float>& along = to.coordinates[axis];
    along.resize(x.size());
#pragma omp simd
    for (std::size_t point = 0; point < x.size(); ++point)
      along[point] = row.x * x[point] + row.y * y[point] + row.z * z[point] + offset;
  }
}

void multiply_each(std::span<const float> values, const float* factors, float* products) {
#pragma omp simd
  for (std::size_t at = 0; at < values.size(); ++at) products[at] = values[at] * factors[at];
}

/// Each value less the mean round it, over the spread round it. Otherwise the outlines would count for more
/// than all that lies within them, so that a brain would swell to fit a scalp, and shading would pass for
/// anatomy.
Level local_detail(Level level, double sigma_mm, const Host& host) {
  constexpr float kFlat = 0.03F;
  const Taps taps = gaussian_taps(level.grid, sigma_mm);
  std::vector<float>& values = level.values;
  std::vector<float> squares = filtered(values, level.grid.size, taps, host);
#pragma omp simd
  for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
    values[voxel] -= squares[voxel];
    squares[voxel] = values[voxel] * values[voxel];
  }
  const std::vector<float> variances = filtered(squares, level.grid.size, taps, host);
#pragma omp simd
  for (std::size_t voxel = 0; voxel < values.size(); ++voxel)
    values[voxel] /= std::sqrt(variances[voxel] + kFlat * kFlat);
  return level;
}

/// The two images at one resolution. An affine takes its points to the other's world.
struct LinearStage {
  /// In radii from the sampled head's centre.
  SamplePoints points;
  /// Each point's row of the histogram.
  std::vector<std::size_t> rows;
  Level other;
  Binning bins;
};

LinearStage linear_stage(const Pyramid& sampled, const Pyramid& other, const Mask& region,
                         const Affine& to_radii, double spacing_mm, double scale, std::size_t count,
                         bool is_detail, const Host& host) {
  const auto level_of = [&](const Pyramid& image, double mm) {
    Level level = image.level(mm, host);
    blur_to(level, mm / 2, host);
    return is_detail ? local_detail(std::move(level), 1.5 * mm, host) : level;
  };
  const auto read = [&](const Level& level, const Mask& mask, SamplePoints& points) {
    finish_points(points, {}, mask.grid.size, host.backend);
    SamplePoints places;
    move_points(inverse(level.grid.voxel_to_world) * mask.grid.voxel_to_world, points, places);
    Sampled at;
    sample_at(places, level.source(), {}, Gradients::without, host.backend, at);
    return at;
  };
  SamplePoints in_region = points_in(region, count), points;
  const Sampled own = read(level_of(sampled, spacing_mm), region, in_region);
  const Binning own_bins(own.values, own.seen);
  std::vector<std::size_t> rows;
  rows.reserve(own.values.size());
  for (const float value : own.values) rows.push_back(JointHistogram::row_of(own_bins(value)));
  move_points(to_radii * region.grid.voxel_to_world, in_region, points);

  Level level = level_of(other, scale * spacing_mm);
  SamplePoints in_other = points_in(other.head(), 8000);
  Sampled theirs = read(level, other.head(), in_other);
  // The background must have a bin too.
  std::fill_n(theirs.values.begin(), theirs.values.size() / 20, 0.0F);
  return {std::move(points), std::move(rows), std::move(level), Binning(theirs.values, theirs.seen)};
}

/// One round of climbs.
struct LinearRound {
  double spacing_mm;
  std::size_t points;
  bool is_rigid;
  int trials;
  /// A climb ends once a step moves the head by less than this share of its radius.
  double least_step;
  /// How many matches go on to the next round.
  std::size_t kept;
};

/// Gauss–Newton ascent, in which the outer products of the points' slopes stand for the Hessian.
class LinearClimb {
 public:
  LinearClimb(const LinearStage& stage, CpuBackend backend)
      : stage_(stage), to_voxels_(inverse(stage.other.grid.voxel_to_world)), backend_(backend) {}

  LinearMatch from(Affine affine, const LinearRound& round) {
    const bool is_rigid = round.is_rigid;
    if (!choose_points(affine)) return {affine};
    double best = information();
    Affine direction = step(affine, is_rigid);
    // Far from the best place the steps are too short, so they grow for as long as they gain.
    double stretch = 2;
    for (int trial = 0; trial < round.trials && stretch * reach(direction) > round.least_step; ++trial) {
      stretch = std::min(stretch, kLongestStep / reach(direction));
      const Affine tried = affine * stretched(direction, stretch, is_rigid);
      sample(tried);
      if (const double found = information(); found > best) {
        best = found;
        affine = tried;
        direction = step(affine, is_rigid);
        stretch *= 1.5;
      } else {
        stretch *= 0.4;
      }
    }
    if (!choose_points(affine)) return {affine};
    return {affine,
            information() * static_cast<double>(counted_.size()) / static_cast<double>(stage_.points.size())};
  }

 private:
  static constexpr double kLongestStep = 0.2;

  static double reach(const Affine& change) {
    const Mat3& m = change.linear;
    return norm(change.offset) + std::sqrt((dot(m[0], m[0]) + dot(m[1], m[1]) + dot(m[2], m[2])) / 3);
  }

  static Affine stretched(const Affine& change, double stretch, bool is_rigid) {
    const Mat3& m = change.linear;
    Affine result{kIdentity, stretch * change.offset};
    if (is_rigid) {
      result.linear = rotation_matrix(stretch * Vec3{m[2][1], m[0][2], m[1][0]});
    } else {
      for (std::size_t row = 0; row < 3; ++row) result.linear[row] = kIdentity[row] + stretch * m[row];
    }
    return result;
  }

  void sample(const Affine& affine) {
    move_points(to_voxels_ * affine, stage_.points, places_);
    sample_at(places_, stage_.other.source(), {}, Gradients::with, backend_, sampled_);
  }

  /// The points that count stay the same during a climb, or a step could gain by losing some.
  bool choose_points(const Affine& affine) {
    sample(affine);
    counted_.clear();
    for (std::size_t point = 0; point < stage_.points.size(); ++point) {
      if (sampled_.seen[point] > 0) counted_.push_back(point);
    }
    return counted_.size() > stage_.points.size() / 8;
  }

  double information() {
    histogram_.clear();
    for (const std::size_t point : counted_)
      histogram_.add(stage_.rows[point], stage_.bins(sampled_.values[point]));
    return histogram_.information(counted_.size());
  }

  /// Of a change of the affine into the other's voxels. The last row and column hold the gradient.
  Matrix equations() {
    const std::size_t count = stage_.points.size();
    terms_.resize((kAffineTerms + 2) * count);
    float* const ones = &terms_[kAffineTerms * count];
    float* const scores = ones + count;
    std::fill_n(ones, count, 1.0F);
    std::fill_n(scores, count, 0.0F);
    for (const std::size_t point : counted_) {
      const float value = sampled_.values[point];
      scores[point] = stage_.bins.slope(value) * histogram_.slope(stage_.rows[point], stage_.bins(value));
    }
    std::array<const float*, kAffineTerms + 1> rows{};
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row] = &terms_[row * count];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      float* const slopes = &terms_[(4 * axis + 3) * count];
      multiply_each(sampled_.gradient[axis], scores, slopes);
      for (std::size_t from = 0; from < 3; ++from) {
        multiply_each(stage_.points.coordinates[from], slopes, &terms_[(4 * axis + from) * count]);
      }
    }
    return row_products(rows, count, backend_);
  }

  /// A change that comes before the affine, less the identity.
  Affine step(const Affine& affine, bool is_rigid) {
    std::vector<Affine> changes;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      changes.push_back({Mat3{}, kIdentity[axis]});
      for (std::size_t from = 0; from < 3; ++from) {
        if (is_rigid && from >= axis) continue;
        changes.push_back({Mat3{}});
        changes.back().linear[axis][from] = 1;
        if (is_rigid) changes.back().linear[from][axis] = -1;
      }
    }
    const Mat3 to_voxels = to_voxels_.linear * affine.linear;
    Matrix basis(changes.size() + 1, kAffineTerms + 1);
    basis(changes.size(), kAffineTerms) = 1;
    for (std::size_t change = 0; change < changes.size(); ++change) {
      const Affine moved = Affine{to_voxels} * changes[change];
      for (std::size_t axis = 0; axis < 3; ++axis) {
        std::ranges::copy(moved.linear[axis], &basis(change, 4 * axis));
        basis(change, 4 * axis + 3) = moved.offset[axis];
      }
    }
    const Matrix all = basis * equations() * transposed(basis);
    Matrix normal(changes.size(), changes.size()), gradient(changes.size(), 1);
    double trace = 0;
    for (std::size_t row = 0; row < changes.size(); ++row) trace += all(row, row);
    for (std::size_t row = 0; row < changes.size(); ++row) {
      std::copy_n(all.row(row).begin(), changes.size(), normal.row(row).begin());
      // What the images leave open, such as the scale across a thin slab, stays as it is.
      normal(row, row) += 1e-3 * trace + 1e-9;
      gradient(row, 0) = all(row, changes.size());
    }
    const Matrix amounts = solved(normal, gradient);
    Affine sum{Mat3{}};
    for (std::size_t change = 0; change < changes.size(); ++change) {
      sum.offset = sum.offset + amounts(change, 0) * changes[change].offset;
      for (std::size_t row = 0; row < 3; ++row)
        sum.linear[row] = sum.linear[row] + amounts(change, 0) * changes[change].linear[row];
    }
    return sum;
  }

  const LinearStage& stage_;
  Affine to_voxels_;
  CpuBackend backend_;
  SamplePoints places_;
  Sampled sampled_;
  std::vector<std::size_t> counted_;
  std::vector<float> terms_;
  JointHistogram histogram_;
};

/// From radii about the sampled head's centre.
std::vector<LinearMatch> linear_starts(const Pyramid& sampled, const Pyramid& other,
                                       const LinearSearch& search) {
  constexpr double kTurn = 30 * std::numbers::pi / 180;
  std::vector<Vec3> turns{Vec3{}};
  for (const Vec3& axis : kIdentity) turns.insert(turns.end(), {kTurn * axis, -kTurn * axis});
  const double radius = search.scale * sampled.radius();
  const Vec3 under_top{other.centre()[0], other.centre()[1],
                       other.top() - search.scale * (sampled.top() - sampled.centre()[2])};
  std::vector<Vec3> offered{other.centre(), under_top, sampled.centre()}, places;
  if (search.way == LinearWay::wide) {
    for (const Vec3& axis : kIdentity) {
      for (const double radii : {-0.6, -0.4, -0.2, 0.2, 0.4, 0.6})
        offered.push_back(other.centre() + radii * other.radius() * axis);
    }
    for (const Vec3& side : {Vec3{1, 0, 0}, Vec3{-1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, -1, 0}})
      offered.push_back(under_top + 0.2 * radius * side);
  }
  std::vector<LinearMatch> starts;
  for (const Vec3& place : offered) {
    const auto is_near = [&](const Vec3& taken) { return norm(taken - place) < 0.12 * radius; };
    if (std::ranges::any_of(places, is_near) || norm(place - other.centre()) > 2 * other.radius()) continue;
    places.push_back(place);
    for (const Vec3& turn : turns) starts.push_back({{scaled_matrix(radius, rotation_matrix(turn)), place}});
  }
  return starts;
}

/// The best few, of which no two are nearly the same.
void keep_best_matches(std::vector<LinearMatch>& matches, std::size_t count) {
  std::ranges::stable_sort(matches, std::greater(), &LinearMatch::information);
  std::vector<LinearMatch> kept;
  for (const LinearMatch& match : matches) {
    const auto is_near = [&](const LinearMatch& better) {
      const Affine between = inverse(better.affine) * match.affine;
      return std::ranges::all_of(kIdentity,
                                 [&](const Vec3& axis) { return norm(between * axis - axis) < 0.1; });
    };
    if (kept.size() < count && std::ranges::none_of(kept, is_near)) kept.push_back(match);
  }
  matches = std::move(kept);
}

}  // namespace

Affine match_linearly(const Pyramid& sampled, const Pyramid& other, const LinearSearch& search,
                      const Host& host) {
  const double radius = sampled.radius();
  const Affine to_radii = inverse(Affine{scaled_matrix(radius, kIdentity), sampled.centre()});
  const Mask whole = grown(sampled.head(), radius / 10), inner = inner_part(sampled.head(), radius / 4);
  const auto refined = [&](std::vector<LinearMatch> matches, const LinearRound& round, bool is_detail) {
    const LinearStage stage = linear_stage(sampled, other, is_detail ? inner : whole, to_radii,
                                           std::max(round.spacing_mm, search.spacing_mm), search.scale,
                                           round.points, is_detail, host);
    host.for_each(matches.size(), [&](std::size_t match, unsigned) {
      matches[match] = LinearClimb(stage, host.backend).from(matches[match].affine, round);
    });
    keep_best_matches(matches, round.kept);
    return matches;
  };
  const bool is_detail = search.way != LinearWay::by_outline;
  const std::vector<LinearMatch> starts = linear_starts(sampled, other, search);
  // The outlines lead from afar, though not always to the right place.
  std::vector<LinearMatch> matches = refined(starts, {radius / 8, 1500, true, 12, 1e-2, 3}, false);
  if (is_detail) {
    matches.insert(matches.end(), starts.begin(), starts.end());
    matches = refined(matches, {radius / 11, 2000, true, 12, 1e-2, 3}, true);
  }
  matches = refined(matches, {radius / 14, 5000, search.is_rigid, 25, 3e-3, 1}, is_detail);
  const double least = 20 / static_cast<double>(search.points);
  return refined(matches, {0, search.points, search.is_rigid, 30, least, 1}, is_detail)[0].affine * to_radii;
}

}  // namespace tracta::mri

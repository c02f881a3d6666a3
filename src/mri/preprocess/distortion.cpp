#include "mri/preprocess/distortion.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/preprocess/field_solver.hpp"
#include "mri/preprocess/motion.hpp"
#include "mri/volume/morphology.hpp"
#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

constexpr int kMostPairRounds = 12;

/// Between the scan's order of voxels and the solver's.
class PhaseOrder {
 public:
  PhaseOrder(const Grid& grid, std::size_t phase_axis)
      : axes_{phase_axis == 0 ? 1U : 0U, phase_axis == 2 ? 1U : 2U, phase_axis} {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      empty_.size[axis] = grid.size[axes_[axis]];
      empty_.voxel_mm[axis] = voxel_size(grid)[axes_[axis]];
      stride_[axis] = strides_of(grid.size)[axes_[axis]];
    }
  }

  /// Without its images.
  const OpposedPair& pair() const { return empty_; }

  /// Calls `work` with each voxel's index in the scan and in the solver.
  template <class Work>
  void for_each_voxel(Work work) const {
    const Size& size = empty_.size;
    for (std::size_t row = 0; row < size[1] * size[2]; ++row) {
      const std::size_t first = row / size[1] * stride_[2] + row % size[1] * stride_[1];
      for (std::size_t x = 0; x < size[0]; ++x) work(first + x * stride_[0], row * size[0] + x);
    }
  }

  std::vector<float> reordered(std::span<const float> volume, float scale) const {
    std::vector<float> image(volume.size());
    for_each_voxel(
        [&](std::size_t voxel, std::size_t index) { image[index] = scale * std::max(volume[voxel], 0.0F); });
    return image;
  }

 private:
  Size axes_;
  Size stride_{};
  OpposedPair empty_;
};

/// Takes the brightest tissue to 256.
float solver_scale(std::span<const float> volume, const Mask& brain) {
  std::vector<double> some{0};
  for (std::size_t voxel = 0; voxel < volume.size(); voxel += 3) {
    if (brain.inside[voxel] != 0) some.push_back(volume[voxel]);
  }
  const double bright = quantile_of(std::move(some), 0.995);
  return bright > 1e-20 ? static_cast<float>(256 / bright) : 1;
}

/// Distortion moves signal within a slice, and keeps its sum. So the slices give the ratio of the two
/// volumes' brightness, and one whose sums are at odds with it has lost signal in one of them.
struct SliceBalance {
  SliceBalance(std::span<const float> volume, std::span<const float> other, const Size& size,
               std::size_t slice_axis)
      : axis(slice_axis), run(strides_of(size)[slice_axis]), is_even(size[slice_axis], 1) {
    constexpr double kMostImbalance = 0.12;
    std::vector<std::array<double, 2>> sums(is_even.size());
    for (std::size_t part = 0; part < volume.size() / run; ++part) {
      for (std::size_t voxel = part * run; voxel < (part + 1) * run; ++voxel) {
        sums[part % sums.size()][0] += volume[voxel];
        sums[part % sums.size()][1] += other[voxel];
      }
    }
    std::vector<double> ratios;
    for (const auto [own, others] : sums) {
      if (own > 1e-10 * others && others > 1e-10 * own && own > 0) ratios.push_back(own / others);
    }
    if (ratios.empty()) return;
    ratio = static_cast<float>(median_of(ratios));
    const auto agrees = [&](const std::array<double, 2>& sum) {
      return std::abs(sum[0] - ratio * sum[1]) <= kMostImbalance * sum[0];
    };
    if (3 * std::ranges::count_if(sums, agrees) > std::ssize(sums))
      std::ranges::transform(sums, is_even.begin(), agrees);
  }

  /// Whether both slices round a point are even.
  bool holds(const Vec3& point) const {
    const auto below =
        static_cast<std::size_t>(std::clamp(point[axis], 0.0, static_cast<double>(is_even.size() - 1)));
    return is_even[below] != 0 && is_even[std::min(below + 1, is_even.size() - 1)] != 0;
  }

  /// Without the uneven slices, where smoothness alone then sets the field.
  std::vector<float> even_part(std::span<const float> volume) const {
    std::vector<float> part(volume.begin(), volume.end());
    for (std::size_t first = 0; first < part.size(); first += run) {
      if (is_even[first / run % is_even.size()] == 0) std::fill_n(&part[first], run, 0.0F);
    }
    return part;
  }

  std::size_t axis;
  std::size_t run;
  std::vector<std::uint8_t> is_even;
  float ratio = 1;
};

PairAgreement agreement_of(const Series& series, std::size_t opposite, const Mask& brain,
                           const SliceBalance& balance, const Displacements& displacements,
                           CpuBackend backend) {
  const SamplePoints all = points_in(brain, 8000);
  SamplePoints points;
  for (std::size_t point = 0; point < all.size(); ++point) {
    if (balance.holds(all[point])) points.add(all[point]);
  }
  if (2 * points.size() < all.size()) points = all;
  finish_points(points, displacements.field, series.grid().size, backend);
  std::array<Sampled, 2> sampled;
  const std::array volumes{displacements.reference, opposite};
  for (std::size_t image = 0; image < 2; ++image) {
    sample_at(points, {series.volumes()[volumes[image]], series.grid().size, displacements.view},
              displacements.warp(volumes[image]), Gradients::without, backend, sampled[image]);
  }
  const std::vector ones(points.size(), 1.0F);
  const Matrix sums = row_products(
      std::array<const float*, 3>{sampled[0].values.data(), sampled[1].values.data(), ones.data()},
      points.size(), CpuBackend::reference);
  const auto covariance = [&](std::size_t a, std::size_t b) {
    return sums(a, b) - sums(a, 2) * sums(b, 2) / sums(2, 2);
  };
  const double spread = std::sqrt(covariance(0, 0) * covariance(1, 1));
  const std::vector<float>& hertz = points.field.hertz;
  const PhaseEncoding& encoding = displacements.encodings[displacements.reference];
  return {spread > 0 ? covariance(0, 1) / spread : 0,
          std::sqrt(std::inner_product(hertz.begin(), hertz.end(), hertz.begin(), 0.0) / sums(2, 2)) *
              encoding.readout_seconds * voxel_size(brain.grid)[encoding.axis]};
}

/// Finds how the head moved between the two. A shift, shear or stretch along the phase axis looks just as a
/// field does, so those are fitted too, and left to the field.
class PairMotion {
 public:
  /// Below the brightness `typical` a difference counts as it is, and above it as a share.
  PairMotion(const Series& series, std::size_t opposite, const Mask& brain, float typical,
             Displacements& displacements, const Host& host)
      : volumes_{displacements.reference, opposite},
        displacements_(displacements),
        backend_(host.backend),
        points_(points_in(grown(brain, 6 * displacements.scale), 8000)),
        typical_(typical) {
    const double blur_mm = 3 * displacements.scale;
    for (std::size_t axis = 0; axis < 3; ++axis)
      tolerance_[axis] = -blur_mm / voxel_size(series.grid())[axis];
    for (std::size_t image = 0; image < 2; ++image)
      blurred_[image] = filtered(series.volumes()[volumes_[image]], series.grid().size,
                                 gaussian_taps(series.grid(), blur_mm), host);
  }

  /// Under the field as it is, and in the even slices if those are known. Returns about how far it moved the
  /// pose, in mm.
  double improve(const SliceBalance* balance) {
    const HeadFrame& frame = displacements_.frame;
    const std::size_t axis = displacements_.encodings[volumes_[0]].axis;
    finish_points(points_, displacements_.field, frame.grid().size, backend_);
    Sampled target = sampled(0);
    for (std::size_t point = 0; point < points_.size() && balance != nullptr; ++point) {
      if (!balance->holds(points_[point])) target.seen[point] = 0;
    }
    Pose& pose = displacements_.poses[volumes_[1]];
    const Pose before = pose;
    for (int step = 0; step < 3; ++step) {
      Sampled own = sampled(1);
      for (std::size_t point = 0; point < points_.size(); ++point) {
        // Bright voxels are of fluid or of piled-up signal, where the field is least sure.
        own.seen[point] *=
            target.seen[point] / (std::abs(target.values[point]) + std::abs(own.values[point]) + typical_);
        own.values[point] = target.values[point] - own.values[point];
      }
      const auto& [x, y, z] = own.gradient;
      pose = frame.stepped(
          pose, frame
                    .solve(frame.normal_equations(points_, {own.values, {x, y, z}, target.values, own.seen},
                                                  backend_),
                           axis)
                    .step);
    }
    const Vec3 direction = normalised(column(frame.grid().voxel_to_world.linear, axis));
    pose.rigid.offset =
        pose.rigid.offset - dot(pose.rigid * frame.centre() - frame.centre(), direction) * direction;
    pose.eddy = {};
    return frame.displacement({pose.rigid * inverse(before.rigid)}, axis);
  }

 private:
  Sampled sampled(std::size_t image) const {
    Sampled result;
    sample_at(points_, {blurred_[image], displacements_.frame.grid().size, displacements_.view, tolerance_},
              displacements_.warp(volumes_[image]), Gradients::with, backend_, result);
    return result;
  }

  std::array<std::size_t, 2> volumes_;
  Displacements& displacements_;
  CpuBackend backend_;
  SamplePoints points_;
  float typical_;
  Vec3 tolerance_{};
  std::array<std::vector<float>, 2> blurred_;
};

}  // namespace

PairAgreement estimate_distortion(const Series& series, std::size_t opposite, const Mask& brain,
                                  Displacements& displacements, const Host& host) {
  const Volumes volumes = series.volumes();
  const std::span<const float> reference = volumes[displacements.reference];
  const PhaseEncoding &own = displacements.encodings[displacements.reference],
                      &other = displacements.encodings[opposite];
  const auto is_opposite = [&](std::size_t volume) {
    return displacements.encodings[volume].sign == other.sign;
  };
  const auto brighten_opposite = [&](float gain) {
    host.for_each(volumes.count(), [&](std::size_t volume, unsigned) {
      if (!is_opposite(volume)) return;
      for (float& value : volumes[volume]) value *= gain;
    });
  };
  const std::size_t slice_axis = series.acquisition.slice_axis;
  brighten_opposite(SliceBalance(reference, volumes[opposite], volumes.size, slice_axis).ratio);

  const PhaseOrder order(series.grid(), own.axis);
  const float scale = solver_scale(reference, brain);
  const auto readout = static_cast<float>((own.readout_seconds + other.readout_seconds) / 2);
  OpposedPair pair = order.pair();
  pair.shares = {static_cast<float>(own.sign * own.readout_seconds / readout),
                 static_cast<float>(other.sign * other.readout_seconds / readout)};

  const auto find_field = [&](bool is_rough) {
    std::vector<float> moved(reference.size());
    Resampler()({volumes[opposite], volumes.size, displacements.view, {INFINITY, INFINITY, INFINITY}},
                {displacements.warp(opposite).affine}, {}, moved, host);
    const SliceBalance balance(reference, moved, volumes.size, slice_axis);
    pair.images = {order.reordered(balance.even_part(reference), scale),
                   order.reordered(balance.even_part(moved), scale * balance.ratio)};
    const std::vector<float> shift = solve_shift(pair, is_rough, host);
    OffResonance& field = displacements.field = {std::move(moved), std::vector<float>(reference.size())};
    order.for_each_voxel([&, plane = pair.size[0] * pair.size[1]](std::size_t voxel, std::size_t index) {
      field.hertz[voxel] = (shift[index] + shift[index + plane]) / (2 * readout);
      field.slope[voxel] = (shift[index + plane] - shift[index]) / readout;
    });
    return balance;
  };

  if (!why_motion_is_hidden(series.samples.image, brain)) {
    PairMotion motion(series, opposite, brain, 128 / scale, displacements, host);
    // A field that was fitted to heads far apart would hide their motion, so the first rounds have none.
    for (int round = 0; round < kMostPairRounds; ++round) {
      if (motion.improve(nullptr) < 0.3 * displacements.scale) break;
    }
    // The distortion alone passes for so much.
    if (displacements.head_motion(opposite) < 2.5 * displacements.scale) displacements.poses[opposite] = {};
    for (int round = 0; round < kMostPairRounds; ++round) {
      const SliceBalance balance = find_field(true);
      if (motion.improve(&balance) < 0.1 * displacements.scale) break;
    }
  }
  const SliceBalance balance = find_field(false);
  brighten_opposite(balance.ratio);
  for (std::size_t volume = 0; volume < volumes.count(); ++volume) {
    if (is_opposite(volume)) displacements.poses[volume] = displacements.poses[opposite];
  }
  return agreement_of(series, opposite, brain, balance, displacements, host.backend);
}

}  // namespace tracta::mri

#include "mri/preprocess/group_alignment.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kAligningSources = 20;

/// The values, and then the three parts of the gradient.
std::vector<float>& quantity(Sampled& sampled, std::size_t index) {
  return index == 0 ? sampled.values : sampled.gradient[index - 1];
}

void combine_samples(std::span<Sampled> all, const Prediction& of, std::size_t index, std::vector<float>& sum,
                     CpuBackend backend) {
  std::vector<const float*> rows;
  rows.reserve(of.sources.size());
  for (const std::size_t source : of.sources) rows.push_back(quantity(all[source], index).data());
  sum.resize(all.front().values.size());
  combine_rows(rows, of.weights, sum, backend);
}

void multiply_all(std::span<float> values, float factor) {
  float* const value = values.data();
  const std::size_t count = values.size();
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) value[i] *= factor;
}

/// Where the volumes differ by their directions, as in white matter, or by the pulse, a point tells less.
struct PointSpread {
  PointSpread(std::span<const Sampled> members, const Sampled& mean) : variances(mean.seen.size()) {
    const std::vector<float>& seen = mean.seen;
    float* const variance = variances.data();
    const std::size_t count = seen.size();
    const float share = 1 / static_cast<float>(members.size());
    for (const Sampled& member : members) {
      const float *const own = member.values.data(), *const usual = mean.values.data();
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i)
        variance[i] += share * (own[i] - usual[i]) * (own[i] - usual[i]);
    }
    std::vector<double> some{0};
    for (std::size_t i = 0; i < count; i += 5) {
      if (seen[i] > 0) some.push_back(variance[i]);
    }
    // The samples have a mean of 1, so no scan is as free of noise as this floor.
    const auto usual = static_cast<float>(std::max(0.3 * quantile_of(some, 0.25), 1e-6));
    for (float& each : variances) each += usual;
  }

  std::vector<float> variances;
};

}  // namespace

GroupAlignment::GroupAlignment(std::span<const Gradient> gradients, std::span<const std::size_t> members,
                               const BlurredVolumes& blurred, const SamplePoints& points,
                               Displacements& displacements, const Host& host)
    : gradients_(gradients),
      members_(members),
      blurred_(blurred),
      points_(points),
      displacements_(displacements),
      host_(host),
      sampled_(members.size()) {}

void GroupAlignment::hide_dark_slices(std::size_t slice_axis) {
  constexpr double kDarkShare = 0.6;
  const std::size_t run = strides_of(blurred_[0].size)[slice_axis], slices = blurred_[0].size[slice_axis];
  std::vector sums(members_.size(), std::vector<double>(slices));
  host_.for_each(members_.size(), [&](std::size_t member, unsigned) {
    const std::span<const float> values = blurred_[member].values;
    for (std::size_t part = 0; part < values.size() / run; ++part)
      sums[member][part % slices] += std::accumulate(&values[part * run], &values[part * run] + run, 0.0);
  });
  slice_axis_ = slice_axis;
  is_dark_.assign(members_.size(), std::vector<bool>(slices));
  for (std::size_t slice = 0; slice < slices; ++slice) {
    const double most = (*std::ranges::max_element(
        sums, {}, [&](const std::vector<double>& of) { return of[slice]; }))[slice];
    for (std::size_t member = 0; member < sums.size(); ++member)
      is_dark_[member][slice] = sums[member][slice] < kDarkShare * most;
  }
}

void GroupAlignment::sample_members(Gradients gradients) {
  const std::size_t quantities = gradients == Gradients::with ? 4 : 1;
  const std::size_t count = points_.size();
  host_.for_each(members_.size(), [&](std::size_t member, unsigned) {
    sample_at(points_, blurred_[member], displacements_.warp(members_[member]), gradients, host_.backend,
              sampled_[member]);
    if (is_dark_.empty()) return;
    const std::vector<bool>& is_dark = is_dark_[member];
    const Affine warp = displacements_.warp(members_[member]).affine;
    for (std::size_t point = 0; point < count; ++point) {
      const double place = (warp * points_[point])[slice_axis_] / blurred_[member].spacing[slice_axis_];
      const auto below =
          static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(is_dark.size() - 1)));
      if (is_dark[below] || is_dark[std::min(below + 1, is_dark.size() - 1)])
        sampled_[member].seen[point] = 0;
    }
  });
  mean_.seen = sampled_.front().seen;
  float* const seen = mean_.seen.data();
  for (const Sampled& sampled : sampled_) {
    const float* const own = sampled.seen.data();
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) seen[i] *= own[i];
  }
  host_.for_each(members_.size(), [&](std::size_t member, unsigned) {
    const Matrix sums =
        row_products(std::array<const float*, 2>{seen, sampled_[member].values.data()}, count, host_.backend);
    const auto gain = static_cast<float>(sums(0, 1) > 1e-25 ? sums(0, 0) / sums(0, 1) : 0);
    for (std::size_t index = 0; index < quantities; ++index)
      multiply_all(quantity(sampled_[member], index), gain);
  });
  Prediction all{.weights = std::vector(members_.size(), 1 / static_cast<float>(members_.size()))};
  for (std::size_t member = 0; member < members_.size(); ++member) all.sources.push_back(member);
  host_.for_each(quantities, [&](std::size_t index, unsigned) {
    combine_samples(sampled_, all, index, quantity(mean_, index), host_.backend);
  });
}

const Sampled& GroupAlignment::mean() {
  sample_members(Gradients::without);
  return mean_;
}

std::vector<Matrix> GroupAlignment::equations(Target target) {
  sample_members(Gradients::with);
  if (target == Target::prediction && predictions_.empty())
    predictions_ = predictions_among(gradients_, members_, kAligningSources);
  const std::size_t count = points_.size();
  residuals_.resize(members_.size());
  host_.for_each(members_.size(), [&](std::size_t member, unsigned) {
    if (target == Target::mean) {
      residuals_[member] = mean_.values;
    } else {
      combine_samples(sampled_, predictions_[member], 0, residuals_[member], host_.backend);
    }
    float* const residual = residuals_[member].data();
    const float *const own = sampled_[member].values.data(), *const mean = mean_.values.data();

#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) residual[i] = (residual[i] + mean[i]) / 2 - own[i];
  });
  const PointSpread spread(sampled_, mean_);

  std::vector<Matrix> all(members_.size());
  std::vector<Sampled> predicted(host_.threads);
  host_.for_each(members_.size(), [&](std::size_t member, unsigned worker) {
    // The volume's own gradient would share its noise with the residual.
    for (std::size_t index = 1; index < 4 && target == Target::prediction; ++index)
      combine_samples(sampled_, predictions_[member], index, quantity(predicted[worker], index),
                      host_.backend);
    std::vector<float>& weights = predicted[worker].seen;
    weights.resize(count);
    float* const weight = weights.data();
    const float *const residual = residuals_[member].data(), *const variance = spread.variances.data(),
                       *const seen = mean_.seen.data();
    // As for Student's t, so that a slice that has lost its signal does not pull.
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i)
      weight[i] = seen[i] / std::sqrt(variance[i] + residual[i] * residual[i] / 4);
    const auto& [x, y, z] = (target == Target::mean ? mean_ : predicted[worker]).gradient;
    all[member] = displacements_.frame.normal_equations(
        points_, {residuals_[member], {x, y, z}, mean_.values, weights}, host_.backend);
  });
  return all;
}

void GroupAlignment::remove_common_part(std::vector<PoseStep>& steps) const {
  const std::size_t count = members_.size();
  Matrix values(count, PoseStep().size());
  for (std::size_t member = 0; member < count; ++member) std::ranges::copy(steps[member], &values(member, 0));
  const Matrix design = eddy_design(gradients_, members_, displacements_);
  const Matrix sums = transposed(design) * values, fitted = fit_eddy_design(design, values);
  for (PoseStep& step : steps) {
    for (std::size_t part = 0; part < step.size(); ++part)
      step[part] -= part < kEddyPart ? sums(0, part) / static_cast<double>(count) : fitted(0, part);
  }
}

double GroupAlignment::improve(Target target, bool with_eddy_currents) {
  const HeadFrame& frame = displacements_.frame;
  const std::vector<Matrix> all = equations(target);
  const double most_mm = 10 * displacements_.scale;
  std::vector<PoseStep> steps;
  for (std::size_t member = 0; member < members_.size(); ++member) {
    const std::size_t axis = displacements_.encodings[members_[member]].axis;
    PoseStep& step = steps.emplace_back(
        frame.solve(all[member], with_eddy_currents ? std::optional(axis) : std::nullopt).step);
    const double shortened = most_mm / std::max(frame.millimetres_of(step), most_mm);
    for (double& parameter : step) parameter *= shortened;
  }

  remove_common_part(steps);
  double largest = 0;
  for (std::size_t member = 0; member < members_.size(); ++member) {
    constexpr double kMostEddyTerm = 0.2;
    Pose& pose = displacements_.poses[members_[member]];
    pose = frame.stepped(pose, steps[member]);
    for (double& term : pose.eddy) term = std::clamp(term, -kMostEddyTerm, kMostEddyTerm);
    largest = std::max(largest, frame.millimetres_of(steps[member]));
  }
  return largest;
}

std::size_t GroupAlignment::likelier_phase_axis(std::size_t first, std::size_t second) {
  double lead = 0;
  for (const Matrix& of_volume : equations(Target::mean))
    lead += displacements_.frame.solve(of_volume, first).decrease -
            displacements_.frame.solve(of_volume, second).decrease;
  return lead > 0 ? first : second;
}

}  // namespace tracta::mri

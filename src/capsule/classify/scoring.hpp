// Decision values on the host. All sums are in doubles: a trained model's terms are of both signs, and
// thousands of times larger than their sum.
#pragma once

#include <span>
#include <vector>

#include "capsule/classify/cubic.hpp"
#include "tracta/capsule.hpp"

namespace tracta::capsule {

/// Every kernel as a function of one argument,
/// `dot_factor * x·levels + norm_factor * |levels|² + offsets[vector]`.
struct VectorSum {
  enum class Function { power, exp, tanh };

  /// `classifier` must outlive it.
  VectorSum(const Svm& classifier, FeatureScale scale);

  const Svm& svm;
  Function function = Function::power;
  std::uint32_t degree = 1;
  double dot_factor = 0;
  double norm_factor = 0;
  std::vector<double> offsets;
};

/// A model as the fast backends take it.
struct ScoringPlan {
  /// `capsule_model` must outlive it.
  ScoringPlan(const CapsuleModel& capsule_model, const Execution& execution);

  /// About how long one core takes over a frame.
  double frame_seconds() const;

  const CapsuleModel& model;
  CubicTable cubic;
  /// One a zone, whether the table holds it or not.
  std::vector<VectorSum> sums;
};

ZoneScores decision_values(const CapsuleModel& model, const ZoneSums& sums);

/// Sums over the vectors, straight from the kernels' definitions.
ZoneScores score_reference(const CapsuleModel& model, const Descriptor& descriptor);

void score_simd(const ScoringPlan& plan, std::span<const Descriptor> descriptors,
                std::span<ZoneScores> scores);

/// With frames across the lanes, so each frame's terms are added in the order of the vectors.
std::vector<double> sum_vectors_simd(const VectorSum& sum, std::span<const Descriptor* const> descriptors);

}  // namespace tracta::capsule

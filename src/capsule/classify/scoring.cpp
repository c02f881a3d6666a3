#include "capsule/classify/scoring.hpp"

#include <cmath>
#include <numeric>

#include "capsule/model/svm.hpp"

namespace tracta::capsule {
namespace {

/// A frame that fills more slots, as one of noise does, is quicker to score from the vectors.
constexpr std::size_t kMaxSlotsFromTable = 72;

double kernel_value(const Svm& svm, double dot, double squared_distance) {
  switch (svm.kernel) {
    case SvmKernel::linear:
      return dot;
    case SvmKernel::polynomial:
      return std::pow(svm.gamma * dot + svm.coef0, svm.degree);
    case SvmKernel::rbf:
      return std::exp(-svm.gamma * std::max(squared_distance, 0.0));
    default:
      return std::tanh(svm.gamma * dot + svm.coef0);
  }
}

}  // namespace

VectorSum::VectorSum(const Svm& classifier, FeatureScale scale)
    : svm(classifier), offsets(classifier.coefficients.size(), classifier.coef0) {
  const double unit = feature_unit(scale);
  dot_factor = svm.gamma * unit;
  switch (svm.kernel) {
    case SvmKernel::linear:
      dot_factor = unit;
      std::ranges::fill(offsets, 0);
      break;
    case SvmKernel::polynomial:
      degree = svm.degree;
      break;
    case SvmKernel::rbf:
      function = Function::exp;
      dot_factor *= 2;
      norm_factor = -svm.gamma * unit * unit;
      for (std::size_t vector = 0; vector < offsets.size(); ++vector) {
        const double* const first = svm.values.data() + svm.starts[vector];
        offsets[vector] =
            -svm.gamma * std::inner_product(first, svm.values.data() + svm.starts[vector + 1], first, 0.0);
      }
      break;
    case SvmKernel::sigmoid:
      function = Function::tanh;
      break;
  }
}

ScoringPlan::ScoringPlan(const CapsuleModel& capsule_model, const Execution& execution)
    : model(capsule_model), cubic(capsule_model, execution) {
  for (const Svm& svm : model.zones) sums.emplace_back(svm, model.scale);
}

double ScoringPlan::frame_seconds() const {
  double seconds = cubic.is_empty() ? 0 : 3e-6;
  for (std::size_t zone = 0; zone < kModelZones; ++zone) {
    if (!cubic.holds(zone)) seconds += 1e-10 * static_cast<double>(model.zones[zone].bins.size());
  }
  return seconds;
}

ZoneScores decision_values(const CapsuleModel& model, const ZoneSums& sums) {
  ZoneScores scores;
  for (std::size_t zone = 0; zone < kModelZones; ++zone)
    scores[zone] = static_cast<float>(sums[zone] - model.zones[zone].rho);
  return scores;
}

ZoneScores score_reference(const CapsuleModel& model, const Descriptor& descriptor) {
  std::array<double, kDescriptorBins> features;
  double squared_length = 0;
  for (std::size_t bin = 0; bin < kDescriptorBins; ++bin) {
    features[bin] = descriptor[bin] * feature_unit(model.scale);
    squared_length += features[bin] * features[bin];
  }
  ZoneSums sums{};
  for (std::size_t zone = 0; zone < kModelZones; ++zone) {
    const Svm& svm = model.zones[zone];
    for (std::size_t vector = 0; vector < svm.coefficients.size(); ++vector) {
      double dot = 0;
      double squared_distance = squared_length;
      for (std::size_t entry = svm.starts[vector]; entry < svm.starts[vector + 1]; ++entry) {
        const double value = svm.values[entry];
        const double feature = features[svm.bins[entry]];
        dot += value * feature;
        squared_distance += value * (value - 2 * feature);
      }
      sums[zone] += svm.coefficients[vector] * kernel_value(svm, dot, squared_distance);
    }
  }
  return decision_values(model, sums);
}

void score_simd(const ScoringPlan& plan, std::span<const Descriptor> descriptors,
                std::span<ZoneScores> scores) {
  std::vector<ZoneSums> sums(descriptors.size());
  std::vector<const Descriptor*> all;
  std::vector<const Descriptor*> crowded;
  for (std::size_t frame = 0; frame < descriptors.size(); ++frame) {
    all.push_back(&descriptors[frame]);
    if (plan.cubic.is_empty()) continue;
    const FilledSlots filled = plan.cubic.filled_slots(descriptors[frame]);
    if (filled.count > kMaxSlotsFromTable) {
      crowded.push_back(&descriptors[frame]);
    } else {
      sums[frame] = sum_cubic_simd(plan.cubic, filled);
    }
  }
  for (std::size_t zone = 0; zone < kModelZones; ++zone) {
    const std::vector<const Descriptor*>& left = plan.cubic.holds(zone) ? crowded : all;
    const std::vector<double> totals = sum_vectors_simd(plan.sums[zone], left);
    for (std::size_t i = 0; i < left.size(); ++i) sums[left[i] - descriptors.data()][zone] = totals[i];
  }
  for (std::size_t frame = 0; frame < descriptors.size(); ++frame)
    scores[frame] = decision_values(plan.model, sums[frame]);
}

}  // namespace tracta::capsule

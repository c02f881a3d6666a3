#include "capsule/model/svm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "capsule/model/zones.hpp"
#include "tracta/error.hpp"

namespace tracta::capsule {
namespace {

/// A little under the largest float.
constexpr double kMaxDecisionValue = 1e38;

bool has_sound_shape(const Svm& svm) {
  if (svm.starts.size() != svm.coefficients.size() + 1 || svm.values.size() != svm.bins.size() ||
      svm.starts.front() != 0 || svm.starts.back() != svm.bins.size() ||
      !std::ranges::is_sorted(svm.starts)) {
    return false;
  }
  for (std::size_t vector = 0; vector < svm.coefficients.size(); ++vector) {
    const auto end = svm.bins.begin() + svm.starts[vector + 1];
    if (std::adjacent_find(svm.bins.begin() + svm.starts[vector], end, std::greater_equal()) != end)
      return false;
  }
  return true;
}

/// Whether no number on the way to any descriptor's decision value is too large. NaN fails every test.
bool stays_finite(const Svm& svm, FeatureScale scale) {
  const double top = 15 * feature_unit(scale);
  const auto is_modest = [](double number) { return std::abs(number) < 1e30; };
  double largest = std::abs(svm.rho);
  for (std::size_t vector = 0; vector < svm.coefficients.size(); ++vector) {
    double length = 0;
    for (std::size_t entry = svm.starts[vector]; entry < svm.starts[vector + 1]; ++entry)
      length += std::abs(svm.values[entry]);
    const double base = std::abs(svm.gamma) * top * length + std::abs(svm.coef0);
    if (!is_modest(length) || !is_modest(svm.gamma * length * length) || !is_modest(base)) return false;
    const double kernel = svm.kernel == SvmKernel::linear       ? top * length
                          : svm.kernel == SvmKernel::polynomial ? std::pow(base, svm.degree)
                                                                : 1;
    if (!is_modest(svm.coefficients[vector]) || !(kernel < 1e200)) return false;
    largest += std::abs(svm.coefficients[vector]) * kernel;
  }
  return is_modest(svm.gamma) && is_modest(svm.coef0) && largest < kMaxDecisionValue;
}

}  // namespace

std::optional<std::string> svm_fault(const Svm& svm, FeatureScale scale) {
  if (svm.kernel < SvmKernel::linear || svm.kernel > SvmKernel::sigmoid) return "its kernel is unknown";
  if (svm.kernel == SvmKernel::polynomial && svm.degree > kMaxSvmDegree)
    return fmt::format("its degree is over the limit of {}", kMaxSvmDegree);
  if (svm.kernel == SvmKernel::rbf && svm.gamma < 0) return "its gamma is negative";
  if (svm.coefficients.size() > kMaxSvmVectors || svm.bins.size() > kMaxSvmEntries)
    return fmt::format("it is over the limit of {} vectors or {} values", kMaxSvmVectors, kMaxSvmEntries);
  if (!has_sound_shape(svm)) return "its vectors' starts, bins and values do not fit together";
  if (!stays_finite(svm, scale)) return "its numbers are not finite, or so large that a score could overflow";
  return std::nullopt;
}

void check_capsule_model(const CapsuleModel& model) {
  for (std::size_t zone = 0; zone < kZones.size(); ++zone) {
    if (const auto fault = svm_fault(model.zones[zone], model.scale))
      throw UsageError(
          fmt::format("the classifier of the {} is unusable: {}.", zone_name(kZones[zone]), *fault));
  }
}

}  // namespace tracta::capsule

#include "mri/report/scan_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/volume/brain_size.hpp"

namespace tracta::mri {
namespace {

bool is_weighted_direction(const Gradient& gradient) {
  return gradient.b > kMaxUnweightedB && norm(gradient.direction) > 0;
}

std::string outlier_text(std::size_t volume, const VolumeResidual& residual) {
  std::string text = fmt::format("Volume {} has {:.1f} times the usual residual", volume, residual.ratio);
  if (residual.loss) {
    text += fmt::format(", and its slice {} lacks {:.0f}% of its signal", residual.loss->slice,
                        100 * residual.loss->share);
  }
  return text + ". ";
}

plot::Finding table_finding(const std::optional<GradientCheck>& checked) {
  const std::string topic = "Gradient table";
  if (!checked)
    return {topic, plot::Level::unknown, "Not checked", "It was taken as it is, by --no-fix-gradients."};
  const GradientCheck& check = *checked;
  const GradientVariant& best = check.ranking[check.chosen];
  if (check.verdict == GradientVerdict::right) {
    return {topic, plot::Level::good, "Right as given",
            fmt::format("Its fibres are {:.0f}% longer than with any flip or swap of its axes.",
                        100 * (check.lead - 1))};
  }
  if (check.verdict == GradientVerdict::unclear) {
    return {topic, plot::Level::unknown, "This scan cannot tell",
            "No flip or swap of its axes gives clearly longer fibres than all the others."};
  }
  return {topic, plot::Level::caution, "Was flipped or swapped, and is mended",
          fmt::format("With its axes as '{}', fibres are {:.3g} mm long rather than {:.3g}. All results use "
                      "the mended table.",
                      best.axes, best.mean_length_mm, check.ranking[check.given].mean_length_mm)};
}

plot::Finding outliers_finding(const ScanResiduals& residuals) {
  constexpr std::size_t kMostDescribed = 2;
  constexpr std::size_t kMostListed = 20;
  const std::string topic = "Volumes";
  if (!residuals.can_tell) {
    return {
        topic, plot::Level::unknown, "Too little to compare",
        "A bad volume stands out only among nine weighted volumes, in shells of three, over 1,000 voxels."};
  }
  std::size_t used = 0;
  double largest_ratio = 0;
  for (const std::optional<VolumeResidual>& residual : residuals.volumes) {
    if (!residual) continue;
    ++used;
    largest_ratio = std::max(largest_ratio, residual->ratio);
  }
  const std::vector<std::size_t> outliers = outliers_of(residuals);
  if (outliers.empty()) {
    return {topic, plot::Level::good, fmt::format("No outlier among {}", used),
            fmt::format("The largest residual is {:.1f} times the usual one, and no slice lacks much signal.",
                        largest_ratio)};
  }
  std::string detail;
  for (const std::size_t volume : std::span(outliers).first(std::min(outliers.size(), kMostDescribed))) {
    detail += outlier_text(volume, *residuals.volumes[volume]);
  }
  const bool one = outliers.size() == 1;
  return {topic, outliers.size() * 10 > used ? plot::Level::problem : plot::Level::caution,
          outliers.size() > kMostListed
              ? fmt::format("{} outliers among {}, listed below", outliers.size(), used)
              : fmt::format("Outlier{0}: volume{0} {1}", one ? "" : "s", fmt::join(outliers, ", ")),
          fmt::format("{}The maps include {}: correct or remove {}, and run again.", detail,
                      one ? "it" : "them", one ? "it" : "them")};
}

}  // namespace

Check gradients_finding(const std::optional<GradientCheck>& checked) {
  Measure measure{"gradient_table_wrong", "", {.care_above = 0}};
  if (checked && checked->verdict != GradientVerdict::unclear)
    measure.figure = checked->verdict == GradientVerdict::wrong ? 1 : 0;
  return {table_finding(checked), {measure}};
}

Check volumes_finding(const ScanResiduals& residuals) {
  Measure measure{"outlier_volumes_percent", "%", {.care_above = 0, .unusable_above = 10}};
  const auto used =
      std::ranges::count_if(residuals.volumes, [](const auto& residual) { return residual.has_value(); });
  if (residuals.can_tell)
    measure.figure = 100 * static_cast<double>(outliers_of(residuals).size()) / static_cast<double>(used);
  return {outliers_finding(residuals), {measure}};
}

Check tissue_finding(std::span<const float> fa, std::span<const float> md, double b) {
  const std::string topic = "FA and MD";
  // Tissue seems to diffuse less the higher b is. This is three quarters of what a brain usually shows.
  const double least_md = 0.77e-3 / (0.95 + 0.24e-3 * b);
  Measure of_fa{"median_fa", "", {.care_below = 0.05, .care_above = 0.5}};
  Measure of_md{"median_md", "mm²/s", {.care_below = to_figures(least_md, 2), .care_above = 1.6e-3}};
  if (fa.empty())
    return {{topic, plot::Level::problem, "No voxel was fitted", "Check the mask and the gradient table."},
            {of_fa, of_md}};
  of_fa.figure = median_of({fa.begin(), fa.end()});
  of_md.figure = median_of({md.begin(), md.end()});
  return judged(
      topic, {of_fa, of_md},
      fmt::format("{:.2f} and {:.2g} ×10⁻³ mm²/s", *of_fa.figure, 1000 * *of_md.figure),
      of_md.is_faulty() ? "This median MD is not that of a living brain at this b. Check that the b-values "
                          "are this scan's, in s/mm² and in the order of the volumes."
      : of_fa.is_faulty()
          ? "This median FA is not that of a whole brain. Check the mask, the noise and the gradient table."
          : "Both medians are within the range of a living brain.");
}

Check fluid_finding(std::span<const float> md, double b, double scale) {
  // Weighting sinks the fluid's signal into the noise, so at a high b its diffusivity seems low. A small
  // brain has hardly a voxel of fluid alone.
  constexpr double kLeastAttenuation = 3.2;
  Measure measure{"fluid_diffusivity", "mm²/s", {.care_above = 3.9e-3, .unusable_above = 6e-3}};

  if (md.empty()) return unchecked("Fluid", {measure}, "No voxel of the brain was fitted.");
  measure.figure = quantile_of({md.begin(), md.end()}, 0.99);
  const bool has_fluid = scale == 1 && *measure.figure > 1.5 * median_of({md.begin(), md.end()});
  if (has_fluid) measure.limits.care_below = to_figures(std::min(2e-3, kLeastAttenuation / b), 2);
  return judged(
      "Fluid", {measure}, fmt::format("{:.2g} ×10⁻³ mm²/s", 1000 * *measure.figure),
      !measure.is_faulty()
          ? (has_fluid ? "The highest MD is that of water at body temperature, as far as this b shows it."
                       : "No MD is above that of water. The scan shows no free fluid, which would tell more "
                         "of its b.")
      : *measure.figure > 3e-3 ? "Water at body temperature has 3.0, so the b-values are probably "
                                 "too low. Check that they are this scan's."
                               : "Water at body temperature has 3.0, so the b-values may be too high. Check "
                                 "that they are this scan's.");
}

Check anisotropy_finding(std::span<const float> fa) {
  const std::string topic = "FA near 1";
  Measure measure{"fa_near_one_percent", "%", {.care_above = 1, .unusable_above = 10}};
  if (fa.empty()) return unchecked(topic, {measure}, "No voxel of the brain was fitted.");
  measure.figure = 100 *
                   static_cast<double>(std::ranges::count_if(fa, [](float value) { return value > 0.95F; })) /
                   static_cast<double>(fa.size());
  return judged(topic, {measure}, fmt::format("{:.1f}% of the brain", *measure.figure),
                measure.is_faulty()
                    ? "No tissue has an FA above 0.95. Motion, eddy currents, ringing or noise give it."
                    : "Few voxels have an FA above 0.95, which no tissue has.");
}

Check noise_finding(std::optional<double> signal_to_noise) {
  const std::string topic = "Signal to noise";
  const Measure measure{"signal_to_noise", "", {.care_below = 8, .unusable_below = 3}, signal_to_noise};
  if (!signal_to_noise)
    return unchecked(topic, {measure},
                     "It takes an unweighted volume, and a shell of eight volumes or more.");
  return judged(topic, {measure},
                *signal_to_noise < 1000 ? fmt::format("{:.0f}", *signal_to_noise) : "Over 1,000",
                measure.is_faulty()
                    ? "Without weighting, in the middle of the brain. So much noise raises FA and lowers MD."
                    : "Without weighting, in the middle of the brain.");
}

double largest_gap_degrees(std::span<const Gradient> gradients) {
  // A Fibonacci spiral over half the sphere, with points about 2° apart.
  constexpr int kProbes = 4000;
  double least_cosine = 1;
  for (int probe = 0; probe < kProbes; ++probe) {
    const double z = (probe + 0.5) / kProbes, ring = std::sqrt(1 - z * z);
    const double turn = 2 * std::numbers::pi * std::numbers::phi * probe;
    const Vec3 axis{ring * std::cos(turn), ring * std::sin(turn), z};
    double nearest = 0;
    for (const Gradient& gradient : gradients) {
      if (gradient.b > kMaxUnweightedB) nearest = std::max(nearest, std::abs(dot(axis, gradient.direction)));
    }
    least_cosine = std::min(least_cosine, nearest);
  }
  return std::acos(least_cosine) * 180 / std::numbers::pi;
}

Check directions_finding(std::span<const Gradient> gradients) {
  const double gap = largest_gap_degrees(gradients);
  const auto count = std::ranges::count_if(gradients, is_weighted_direction);
  // The oldest scheme of six directions leaves 45°.
  const Measure measure{"largest_gap_degrees", "°", {.care_above = 50}, gap};
  return judged(
      "Directions", {measure},
      fmt::format("{}, {}", count, measure.is_faulty() ? "spread unevenly" : "well spread"),
      measure.is_faulty()
          ? fmt::format("Some axes are {:.0f}° from any of them, so FA will depend on how the fibres lie.",
                        gap)
          : fmt::format("No axis is more than {:.0f}° from one of them.", gap));
}

Check fibres_finding(const TrackSummary& tracking, double scale) {
  const auto seeds = fmt::group_digits(tracking.seeds);
  const Measure count{"fibres", "", {.unusable_below = 1}, static_cast<double>(tracking.fibres)};
  Measure length{"mean_fibre_length_mm", "mm", {.care_below = 20 * scale}};
  if (tracking.fibres == 0)
    return judged("Fibres", {count, length}, "None",
                  fmt::format("None of {} seeds gave a fibre. Check FA and the mask.", seeds));
  length.figure = tracking.step * static_cast<double>(tracking.points - tracking.fibres) /
                  static_cast<double>(tracking.fibres);
  return judged(
      "Fibres", {count, length},
      fmt::format("{}, {:.{}f} mm long on average", fmt::group_digits(tracking.fibres), *length.figure,
                  *length.figure < 10 ? 1 : 0),
      fmt::format(
          "From {} seeds.{}", seeds,
          length.is_faulty() ? " That is short for a brain: check the noise and the gradient table." : ""));
}

}  // namespace tracta::mri

#include "mri/report/scan_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

/// Brain tissue gives medians well within these at the usual b-values. mm²/s.
constexpr double kLeastMedianMd = 0.35e-3;
constexpr double kMostMedianMd = 1.6e-3;
constexpr double kLeastMedianFa = 0.05;
constexpr double kMostMedianFa = 0.5;
/// The oldest scheme of six directions leaves 45°.
constexpr double kMostGapDegrees = 50;
constexpr double kMostUnfitShare = 0.02;
/// These two are for a human brain.
constexpr double kMostCutAreaCm2 = 15;
constexpr double kLeastMeanLengthMm = 20;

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

/// The sides on which the mask runs into the edge of the grid. Every scan of a head is cut at the neck.
std::vector<std::string_view> cut_sides(const Mask& mask, double scale) {
  constexpr std::string_view kLetters = "LRPAIS";
  constexpr std::array kSides{"left", "right", "back", "front", "", "top"};
  const auto& size = mask.grid.size;
  const std::array<std::size_t, 3> stride{1, size[0], size[0] * size[1]};
  const Vec3 sides = voxel_size(mask.grid);
  const std::string codes = axis_codes(mask.grid);
  std::vector<std::string_view> cut;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t first = (axis + 1) % 3, second = (axis + 2) % 3;
    for (const bool far_end : {false, true}) {
      const std::size_t face = far_end ? (size[axis] - 1) * stride[axis] : 0;
      double voxels = 0;
      for (std::size_t i = 0; i < size[first]; ++i) {
        for (std::size_t j = 0; j < size[second]; ++j)
          voxels += mask.inside[face + i * stride[first] + j * stride[second]];
      }
      const std::string_view side = kSides.at(kLetters.find(codes[axis]) ^ (far_end ? 0U : 1U));
      if (!side.empty() && voxels * sides[first] * sides[second] / 100 > scale * scale * kMostCutAreaCm2)
        cut.push_back(side);
    }
  }
  return cut;
}

}  // namespace

plot::Finding gradients_finding(const std::optional<GradientCheck>& checked) {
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

plot::Finding volumes_finding(const ScanResiduals& residuals) {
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

plot::Finding mask_finding(const Mask& mask, const FitResult& fit, double scale) {
  const auto voxels = static_cast<double>(count_inside(mask));
  const double millilitres = voxels * std::abs(determinant(mask.grid.voxel_to_world.linear)) / 1000;
  const std::string size = fmt::format("{:.{}f} mL", millilitres, millilitres < 10 ? 2 : 0);
  plot::Finding finding{
      "Brain mask", plot::Level::good, size,
      fit.voxels_unfit == 0
          ? fmt::format("All {} voxels were fitted. Check the outline below.",
                        fmt::group_digits(fit.voxels_fitted))
          : fmt::format("{} voxels were fitted and {} could not be. Check the outline below.",
                        fmt::group_digits(fit.voxels_fitted), fmt::group_digits(fit.voxels_unfit))};
  if (const std::vector<std::string_view> cut = cut_sides(mask, scale); !cut.empty()) {
    finding.level = plot::Level::caution;
    finding.headline = fmt::format("Cut off at the {}", fmt::join(cut, ", "));
    finding.detail = fmt::format("Its {} run into the edge of the field of view, and fibres end there. {}",
                                 size, finding.detail);
  }
  if (static_cast<double>(fit.voxels_unfit) > kMostUnfitShare * voxels) {
    finding.level = plot::Level::caution;
    finding.headline =
        fmt::format("{:.0f}% of it has no tensor", 100 * static_cast<double>(fit.voxels_unfit) / voxels);
  }
  if (fit.voxels_fitted == 0) finding.level = plot::Level::problem;
  return finding;
}

plot::Finding tissue_finding(std::span<const float> fa, std::span<const float> md) {
  if (fa.empty())
    return {"FA and MD", plot::Level::problem, "No voxel was fitted",
            "Check the mask and the gradient table."};
  const double median_fa = median_of({fa.begin(), fa.end()}), median_md = median_of({md.begin(), md.end()});
  plot::Finding finding{"FA and MD", plot::Level::caution,
                        fmt::format("{:.2f} and {:.2g} ×10⁻³ mm²/s", median_fa, 1000 * median_md)};
  if (median_md < kLeastMedianMd || median_md > kMostMedianMd) {
    finding.detail =
        "This median MD is not that of a living brain. Check that the b-values are in s/mm² and in the order "
        "of the "
        "volumes.";
  } else if (median_fa < kLeastMedianFa || median_fa > kMostMedianFa) {
    finding.detail =
        "This median FA is not that of a whole brain. Check the mask, the noise and the gradient table.";
  } else {
    finding.level = plot::Level::good;
    finding.detail = "Both medians are within the range of a living brain.";
  }
  return finding;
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

plot::Finding directions_finding(std::span<const Gradient> gradients) {
  const double gap = largest_gap_degrees(gradients);
  const auto count = std::ranges::count_if(gradients, is_weighted_direction);
  if (gap > kMostGapDegrees) {
    return {
        "Directions", plot::Level::caution, fmt::format("{}, spread unevenly", count),
        fmt::format("Some axes are {:.0f}° from any of them, so FA will depend on how the fibres lie.", gap)};
  }
  return {"Directions", plot::Level::good, fmt::format("{}, well spread", count),
          fmt::format("No axis is more than {:.0f}° from one of them.", gap)};
}

plot::Finding fibres_finding(const TrackSummary& tracking, double scale) {
  const auto seeds = fmt::group_digits(tracking.seeds);
  if (tracking.fibres == 0) {
    return {"Fibres", plot::Level::problem, "None",
            fmt::format("None of {} seeds gave a fibre. Check FA and the mask.", seeds)};
  }
  const double mean_length = tracking.step * static_cast<double>(tracking.points - tracking.fibres) /
                             static_cast<double>(tracking.fibres);
  const bool is_short = mean_length < scale * kLeastMeanLengthMm;
  return {"Fibres", is_short ? plot::Level::caution : plot::Level::good,
          fmt::format("{}, {:.{}f} mm long on average", fmt::group_digits(tracking.fibres), mean_length,
                      mean_length < 10 ? 1 : 0),
          fmt::format("From {} seeds.{}", seeds,
                      is_short ? " That is short for a brain: check the noise and the gradient table." : "")};
}

}  // namespace tracta::mri

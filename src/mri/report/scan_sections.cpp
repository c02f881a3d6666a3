#include "mri/report/scan_sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/math/algebra.hpp"
#include "base/plot/bar_plot.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/report/direction_plot.hpp"
#include "mri/report/fibre_picture.hpp"
#include "mri/report/scan_findings.hpp"
#include "mri/report/scan_slices.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kSampledFibres = 4000;
constexpr std::size_t kSampledPoints = 400'000;

/// Pixels. The page shows plots at about two thirds of their size, so that they stay sharp in print.
constexpr int kPlotWidth = 880;
constexpr int kPlotHeight = 440;
constexpr double kPlotText = 20;

constexpr plot::Colour kOutlierColour{200, 30, 30};

/// The fitted voxels' values, or an even sample of them.
struct TissueValues {
  std::vector<float> fa;
  std::vector<float> md;
};

TissueValues tissue_values(const FitResult& fit) {
  constexpr std::size_t kMostVoxels = 200'000;
  const std::size_t stride = fit.voxels_fitted / kMostVoxels + 1;
  const std::span<const float> fa = float_samples(fit.maps.at(Map::fa));
  const std::span<const float> md = float_samples(fit.maps.at(Map::md));
  TissueValues values;
  for (std::size_t voxel = 0, seen = 0; voxel < md.size(); ++voxel) {
    if (!(md[voxel] > 0) || seen++ % stride != 0) continue;
    values.fa.push_back(fa[voxel]);
    values.md.push_back(md[voxel]);
  }
  return values;
}

/// Unweighted volumes are grey, and red is kept for outliers. Many shells share one colour.
plot::Colour shell_colour(std::span<const Shell> shells, std::size_t index) {
  constexpr std::array kColours{plot::kSeriesColours[0], plot::kSeriesColours[2], plot::kSeriesColours[4],
                                plot::kSeriesColours[3], plot::kSeriesColours[5]};
  if (shells[index].b <= kMaxUnweightedB) return {140, 146, 156};
  return kColours[shells.size() > kColours.size() ? 0
                                                  : index - (shells.front().b <= kMaxUnweightedB ? 1 : 0)];
}

std::string mask_figure(const Dwi& dwi, const Mask& mask, const SliceRow& slices, std::size_t volume) {
  const Backdrop outline = grey_backdrop(to_image(mask), 0, {});
  const Image& image = dwi.image;
  return plot::figure_html(
      slices.draw(grey_backdrop(image, volume, automatic_window(image, volume)), &outline), "Brain mask",
      fmt::format("Its outline on volume {} (b = {:.0f}). It should follow the surface of the brain.", volume,
                  dwi.gradients[volume].b));
}

std::string fibres_figure(const TrackSummary& tracking, const FibreBatch& fibres) {
  FibreScene scene{.max_width = kPageWidth, .max_height = 500};
  scene.extent.add(fibres);
  const Execution one_thread{.threads = 1};
  FibrePicture picture(std::move(scene), one_thread);
  picture.draw(fibres, std::nullopt);
  return plot::figure_html(
      picture.finish(), "Fibres",
      fmt::format("The first {} of {}, from above, from behind and from the left, coloured by direction.",
                  fmt::group_digits(fibres.size()), fmt::group_digits(tracking.fibres)));
}

std::string histogram_figure(std::span<const float> values, const plot::Axis& axis, std::string_view title,
                             std::string_view advice) {
  const auto above = std::ranges::count_if(values, [&](float value) { return value > axis.high; });
  std::string caption(advice);
  if (static_cast<std::size_t>(above) * 1000 > values.size())
    caption += fmt::format(" {:.1f}% of the voxels lie past the end of the axis.",
                           100.0 * static_cast<double>(above) / static_cast<double>(values.size()));
  return plot::figure_html(plot::draw_bar_plot(plot::histogram_plot(values, axis, 60, "voxels (%)"),
                                               kPlotWidth, kPlotHeight * 5 / 6, kPlotText),
                           title, caption);
}

std::string residuals_figure(const ScanResiduals& residuals, std::span<const Shell> shells) {
  constexpr std::size_t kMostInLegend = 4;
  plot::BarPlot plot{{"volume, from 0", -0.7, static_cast<double>(residuals.volumes.size()) - 0.3, true},
                     "residual (% of S₀)"};
  bool has_outlier = false;
  for (std::size_t index = 0; index < shells.size(); ++index) {
    const plot::Colour colour = shell_colour(shells, index);
    if (shells.size() <= kMostInLegend)
      plot.legend.push_back({fmt::format("b = {:.0f}", shells[index].b), colour});
    for (const std::size_t volume : shells[index].volumes) {
      const VolumeResidual& residual = *residuals.volumes[volume];
      const auto place = static_cast<double>(volume);
      plot.bars.push_back({place - 0.4, place + 0.4, 100 * residual.error,
                           residual.is_outlier ? kOutlierColour : colour,
                           residual.is_outlier ? std::to_string(volume) : ""});
      has_outlier = has_outlier || residual.is_outlier;
    }
  }
  if (has_outlier) plot.legend.push_back({"outlier", kOutlierColour});
  return plot::figure_html(
      plot::draw_bar_plot(plot, kPlotWidth, kPlotHeight, kPlotText), "Residual of each volume",
      "The mean distance from the signal that the tensors predict. Bars of one shell should be alike.");
}

std::string directions_figure(const Dwi& dwi, const ScanResiduals& residuals, std::span<const Shell> shells) {
  std::vector<DirectionMark> marks;
  for (std::size_t index = 0; index < shells.size(); ++index) {
    if (shells[index].b <= kMaxUnweightedB) continue;
    for (const std::size_t volume : shells[index].volumes) {
      const bool is_outlier = residuals.volumes[volume]->is_outlier;
      marks.push_back({dwi.gradients[volume].direction,
                       is_outlier ? kOutlierColour : shell_colour(shells, index),
                       is_outlier ? std::to_string(volume) : ""});
    }
  }
  std::ranges::stable_sort(marks, {}, [](const DirectionMark& mark) { return !mark.label.empty(); });
  // On a plot's canvas, so that the page scales both alike.
  plot::Canvas canvas(kPlotWidth, kPlotHeight, plot::kWhite);
  canvas.paste(draw_direction_plot(marks, kPlotHeight, kPlotText), (kPlotWidth - kPlotHeight) / 2, 0);
  return plot::figure_html(
      canvas, "Gradient directions",
      "As used, seen from above in an equal-area projection, in the colours of the bars.");
}

std::string residuals_table(const Dwi& dwi, const ScanResiduals& residuals) {
  std::string html =
      "<details><summary>Every volume</summary><table id=\"volumes\">\n<tr><th>Volume<th>b "
      "(s/mm²)<th>Direction (R, A, S)"
      "<th>Residual (% of S₀)<th>Times the shell's median<th>Note\n";
  for (std::size_t volume = 0; volume < residuals.volumes.size(); ++volume) {
    const VolumeResidual residual = residuals.volumes[volume].value_or(VolumeResidual{});
    const bool is_used = residuals.volumes[volume].has_value();
    std::string note = !is_used ? "left out" : residual.is_outlier ? "outlier" : "";
    if (residual.is_outlier && residual.loss)
      note += fmt::format("; slice {} lacks {:.0f}%", residual.loss->slice, 100 * residual.loss->share);
    html += fmt::format("<tr{}><td>{}<td>{:.0f}<td>{:+.3f}<td>{}<td>{}<td>{}\n",
                        residual.is_outlier ? " class=\"caution\"" : "", volume, dwi.gradients[volume].b,
                        fmt::join(dwi.gradients[volume].direction, " "),
                        is_used ? fmt::format("{:.2f}", 100 * residual.error) : "",
                        residual.ratio > 0 ? fmt::format("{:.2f}", residual.ratio) : "", note);
  }
  return html + "</table></details>\n";
}

}  // namespace

void FibreSample::add(const FibreBatch& batch) {
  for (std::size_t index = 0; index < batch.size(); ++index) {
    if (fibres_.size() >= kSampledFibres || fibres_.points.size() >= kSampledPoints) return;
    const std::span<const Point> fibre = batch.fibre(index);
    fibres_.points.insert(fibres_.points.end(), fibre.begin(), fibre.end());
    fibres_.end_fibre();
  }
}

std::string describe_scan(const Dwi& dwi) {
  const std::vector<Shell> shells = shells_of(dwi.gradients);
  constexpr std::size_t kMostListed = 5;
  std::vector<std::string> parts;
  parts.reserve(shells.size());
  for (const Shell& shell : shells)
    parts.push_back(fmt::format("{} at b = {:.0f}", shell.volumes.size(), shell.b));
  if (parts.size() > kMostListed) {
    parts = {
        fmt::format("{} shells from b = {:.0f} to {:.0f}", shells.size(), shells.front().b, shells.back().b)};
  }
  std::size_t left_out = dwi.image.volumes;
  for (const Shell& shell : shells) left_out -= shell.volumes.size();
  const Grid& grid = dwi.image.grid;
  return fmt::format("{} voxels of {:.3g} mm, stored {}. {} volumes: {} s/mm²{}.",
                     fmt::join(grid.size, " × "), fmt::join(voxel_size(grid), " × "), axis_codes(grid),
                     dwi.image.volumes, fmt::join(parts, ", "),
                     left_out > 0 ? fmt::format(", and {} left out", left_out) : "");
}

Section gradients_section(const std::optional<GradientCheck>& check) {
  return {.checks = {gradients_finding(check)}};
}

Section maps_section(const Dwi& dwi, const Mask& mask, const FitResult& fit, Check of_mask) {
  const auto slices = std::make_shared<const SliceRow>(mask, kPageWidth);
  const auto colour = [&fit, slices] {
    return plot::figure_html(slices->draw(colour_backdrop(fit.maps.at(Map::rgb), 0.7F)), "Direction colour",
                             "Red runs left to right, green back to front and blue up and down, at full "
                             "brightness from FA 0.7. The corpus callosum should be red.");
  };
  const auto fa = [&fit, slices] {
    return plot::figure_html(slices->draw(grey_backdrop(fit.maps.at(Map::fa), 0, {0, 0.9F})), "FA",
                             "From 0, black, to 0.9, white. Positions are in world millimetres.");
  };
  const auto outline = [&dwi, &mask, slices] {
    return mask_figure(dwi, mask, *slices, shells_of(dwi.gradients).front().volumes.front());
  };
  return {"Maps", {std::move(of_mask)}, {colour, fa, outline}};
}

Section fibres_section(const TrackSummary& tracking, const FibreBatch& sample, double scale) {
  return {
      "Tractography", {fibres_finding(tracking, scale)}, {[&] { return fibres_figure(tracking, sample); }}};
}

Section tissue_section(const FitResult& fit, const FitResult& of_brain, double b, double scale) {
  const auto tissue = std::make_shared<const TissueValues>(tissue_values(fit));
  const auto histograms = [tissue] {
    return "<div class=\"columns\">\n" +
           histogram_figure(tissue->fa, {"FA", 0, 1}, "FA histogram",
                            "A brain peaks near 0.1 to 0.2, with a long tail of white matter.") +
           histogram_figure(tissue->md, {"MD in mm²/s", 0, 3e-3}, "MD histogram",
                            "A brain peaks near 0.7, a little lower at a high b, with a tail of fluid.") +
           "</div>\n";
  };
  const TissueValues brain = tissue_values(of_brain);
  return {"Values in the mask",
          {tissue_finding(tissue->fa, tissue->md, b), fluid_finding(brain.md, b, scale),
           anisotropy_finding(brain.fa)},
          {histograms}};
}

Section volumes_section(const Dwi& dwi, const ScanResiduals& residuals) {
  const auto figures = [&] {
    const std::vector<Shell> shells = shells_of(dwi.gradients);
    return "<div class=\"columns\">\n" + residuals_figure(residuals, shells) +
           directions_figure(dwi, residuals, shells) + "</div>\n" + residuals_table(dwi, residuals);
  };
  return {"Volumes", {volumes_finding(residuals), directions_finding(dwi.gradients)}, {figures}};
}

}  // namespace tracta::mri

#include "mri/report/bundle_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "base/plot/png.hpp"
#include "mri/report/fibre_picture.hpp"
#include "mri/report/scan_slices.hpp"
#include "mri/tracts/batch_source.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kMostDrawnFibres = 150;
constexpr RowLayout kBundleLayout{380, 200, 12};
constexpr plot::Colour kAtlasGrey{170, 170, 170};

/// What all the bundles' pictures share.
struct BundleStage {
  explicit BundleStage(const Image& fa)
      : backdrop(grey_backdrop(fa, 0, {0, 1.4F})), box(visible_bounds(grey_backdrop(fa, 0, {0, 0.5F}))) {}

  /// Dim, so as not to compete with the fibres.
  Backdrop backdrop;
  Box box;
};

/// The atlas's white matter, as the brightest quarter of its template.
Backdrop template_outline(const Image& carried) {
  std::vector<double> values;
  for (const float value : float_samples(carried)) {
    if (value > 0) values.push_back(value);
  }
  const auto edge = static_cast<float>(values.empty() ? 1 : quantile_of(std::move(values), 0.75));
  return grey_backdrop(carried, 0, {0.5F * edge, 1.5F * edge});
}

std::string registration_figure(const BundleScene& scene) {
  const Backdrop outline = template_outline(*scene.carried_template);
  return plot::figure_html(
      SliceRow(scene.brain, kPageWidth).draw(grey_backdrop(scene.fa, 0, {0, 0.8F}), &outline),
      "The atlas on the scan",
      "FA, with the outline of the template's white matter after the registration. It should follow the "
      "bright tracts.");
}

/// The two views that show most of it.
std::array<View, 2> views_of_bundle(const FibreBatch& fibres) {
  double upright = 0;
  for (std::size_t index = 0; index < fibres.size(); ++index) {
    const std::span<const Point> fibre = fibres.fibre(index);
    for (std::size_t i = 1; i < fibre.size(); ++i)
      upright += std::abs(fibre[i].z - fibre[i - 1].z) - std::abs(fibre[i].y - fibre[i - 1].y);
  }
  return {upright > 0 ? View::coronal : View::axial, View::sagittal};
}

/// Drawn at half the size and enlarged, since a voxel is several pixels wide anyway.
plot::Canvas coarse_slice(const Backdrop& grey, const Camera& camera, double position) {
  const plot::Canvas small = draw_slice(
      grey,
      {camera.view, camera.centre, camera.pixels_per_mm / 2, camera.width / 2 + 1, camera.height / 2 + 1},
      position);
  plot::Canvas canvas(camera.width, camera.height, plot::kBlack);
  for (int y = 0; y < camera.height; ++y) {
    const std::span<const plot::Colour> above = small.row(y / 2), below = small.row((y + 1) / 2);
    const std::span<plot::Colour> row = canvas.row(y);
    for (std::size_t x = 0; x < row.size(); ++x) {
      const auto level = static_cast<std::uint8_t>(
          (above[x / 2].red + above[(x + 1) / 2].red + below[x / 2].red + below[(x + 1) / 2].red) / 4);
      row[x] = {level, level, level};
    }
  }
  return canvas;
}

plot::Canvas bundle_picture(const Bundle& bundle, const BundleStage& stage) {
  const bool is_missing = bundle.status == BundleStatus::missing;
  const FibreBatch fibres =
      thinned_fibres(is_missing ? bundle.atlas_fibres : bundle.fibres, kMostDrawnFibres);
  FibreExtent extent;
  extent.add(fibres);
  const Vec3 centre = 1 / std::max(static_cast<double>(extent.points), 1.0) * extent.sum_of_points;
  std::vector<plot::Canvas> views;
  for (const Camera& camera : cameras_in_a_row(views_of_bundle(fibres), stage.box, kBundleLayout)) {
    const std::size_t axis = depth_axis(camera.view);
    plot::Canvas& view = views.emplace_back(coarse_slice(stage.backdrop, camera, centre[axis]));
    const double depth =
        std::max(extent.box.high[axis] - camera.centre[axis], camera.centre[axis] - extent.box.low[axis]);
    FibreRaster raster(camera, depth, {.line_width = 1, .samples = 2});
    raster.draw(fibres, is_missing ? std::optional(kAtlasGrey) : std::nullopt);
    raster.shade_onto(view);
    mark_sides(view, camera.view, 10);
  }
  return side_by_side(views);
}

/// FA from 0 to 1, with a band of one standard deviation.
std::string profile_svg(const Bundle& bundle) {
  constexpr double kLeft = 26, kRight = 374, kTop = 6, kBottom = 76;
  const auto height = [](double fa) { return kBottom - (kBottom - kTop) * std::clamp(fa, 0.0, 1.0); };
  const auto points = [&](double spreads) {
    std::vector<std::string> texts;
    for (std::size_t node = 0; node < kBundleProfileNodes; ++node) {
      const Moments& fa = bundle.profiles.front()[node];
      if (fa.count < 2) continue;
      texts.push_back(fmt::format(
          "{:.0f},{:.1f}", kLeft + (kRight - kLeft) * static_cast<double>(node) / (kBundleProfileNodes - 1),
          height(fa.mean() + spreads * fa.sd())));
    }
    return texts;
  };
  std::string svg = fmt::format(
      R"(<svg role="img" aria-label="FA along {}" viewBox="0 0 380 94" font-size="11" fill="#565e6b">)",
      plot::escaped(bundle.name));
  for (const double fa : {0.0, 0.5, 1.0}) {
    svg += fmt::format(
        R"(<path d="M{0} {1}H{2}" stroke="#d9dde3"/><text x="{3}" y="{4}" text-anchor="end">{5}</text>)",
        kLeft, height(fa), kRight, kLeft - 5, height(fa) + 4, fa);
  }
  const std::vector<std::string> lower = points(-1);
  return svg +
         fmt::format(
             R"(<polygon fill="#0072b2" opacity="0.2" points="{0} {1}"/><polyline fill="none" stroke="#0072b2" stroke-width="1.5" points="{2}"/>)"
             R"(<text x="{3}" y="90">{4}</text><text x="200" y="90" text-anchor="middle">FA</text><text x="{5}" y="90" text-anchor="end">{6}</text></svg>)",
             fmt::join(points(1), " "), fmt::join(lower.rbegin(), lower.rend(), " "),
             fmt::join(points(0), " "), kLeft, bundle.starts_at, kRight, bundle.ends_at);
}

std::string bundle_figures(const Bundle& bundle, std::span<const std::string> maps) {
  std::vector<std::string> figures;
  if (bundle.fibres.size() > 0) figures.push_back(count_of(bundle.fibres.size(), "fibre"));
  for (std::size_t map = 0; map < bundle.means.size(); ++map) {
    std::string name = maps[map];
    std::ranges::transform(name, name.begin(),
                           [](char letter) { return static_cast<char>(letter - 'a' + 'A'); });
    const bool is_diffusivity = name.ends_with('D');
    figures.push_back(fmt::format("{}&nbsp;{:.2f}", name, bundle.means[map] * (is_diffusivity ? 1000 : 1)));
  }
  if (bundle.status == BundleStatus::found)
    figures.push_back(fmt::format("{:.0f}&nbsp;mm, {:.1f}&nbsp;ml", bundle.mean_length_mm, bundle.volume_ml));
  if (std::isfinite(bundle.atlas_fa))
    figures.push_back(fmt::format("atlas&nbsp;FA&nbsp;{:.2f}", bundle.atlas_fa));
  return fmt::format("{}{} {}", fmt::join(figures, ", "), figures.empty() ? "" : ".",
                     plot::escaped(bundle.note));
}

std::string bundle_card(const Bundle& bundle, const BundleScene& scene, const BundleStage& stage) {
  const bool is_found = bundle.status == BundleStatus::found;
  const std::string name = plot::escaped(bundle.name);
  const bool has_picture = scene.fit.verdict == AtlasVerdict::fits && bundle.atlas_fibres.size() > 0;
  return fmt::format(
      "<div class=\"bundle {0}\" data-status=\"{1}\"><p><b>{2}</b> "
      "<span>{1}</span></p>{3}<p>{4}</p>{5}</div>\n",
      is_found && !bundle.is_cut_short() ? "good" : "caution", status_name(bundle.status), name,

      has_picture ? fmt::format(R"(<img alt="{}" src="data:image/png;base64,{}">)", name,
                                plot::base64(plot::encode_png(bundle_picture(bundle, stage))))
                  : "",
      bundle_figures(bundle, scene.maps), is_found ? profile_svg(bundle) : "");
}

constexpr std::string_view kBundleCardsStart = R"(<style>
.bundles { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 14px 22px; margin: 10px 0; font-size: 13.5px; }
.bundle { break-inside: avoid; }
.bundle span { color: var(--ink); white-space: nowrap; }
.bundle img { width: 100%; aspect-ratio: 2; margin: 3px 0; border-radius: 4px; background: #000; object-fit: contain; }
</style>
<p>Fibres are red from left to right, green from back to front and blue from bottom to top. A missing bundle shows the atlas's fibres in grey.
Diffusivities are in 10⁻³ mm²/s, and each profile has the mean and the standard deviation of FA.</p>
<div class="bundles">
)";

}  // namespace

Section bundle_section(BundleScene given) {
  const auto scene = std::make_shared<const BundleScene>(std::move(given));
  Section section{std::string(kBundlesTopic), {registration_check(scene->fit)}};
  if (scene->carried_template) section.figures.emplace_back([scene] { return registration_figure(*scene); });
  if (!scene->bundles->empty()) {
    section.checks.push_back(bundles_check(scene->fit, *scene->bundles));
    const auto stage = std::make_shared<const BundleStage>(scene->fa);
    section.figures.emplace_back([] { return std::string(kBundleCardsStart); });
    for (const Bundle& bundle : *scene->bundles)
      section.figures.emplace_back(
          [scene, stage, shown = &bundle] { return bundle_card(*shown, *scene, *stage); });
    section.figures.emplace_back([] { return std::string("</div>\n"); });
  }
  if (!scene->credit.empty())
    section.figures.emplace_back([scene] {
      return fmt::format("<p><small><b>The atlas.</b> {}</small></p>\n", plot::escaped(scene->credit));
    });
  return section;
}

}  // namespace tracta::mri

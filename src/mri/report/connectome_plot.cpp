#include "mri/report/connectome_plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/plot/axes.hpp"
#include "base/plot/font.hpp"

namespace tracta::mri {
namespace {

constexpr int kMatrixPixels = 800;
constexpr int kMatrixLeft = 100;
constexpr int kMatrixTop = 30;
constexpr double kMatrixText = 16;
/// Weaker connections than so many powers of ten below the strongest share the palest colour.
constexpr double kMostDecades = 6;

/// From pale yellow through green to dark blue, which darkens steadily.
plot::Colour strength_colour(double share) {
  constexpr std::array<Vec3, 5> kStops{
      {{240, 232, 140}, {140, 205, 140}, {50, 160, 175}, {35, 90, 165}, {15, 25, 85}}};
  const double place = std::clamp(share, 0.0, 1.0) * (kStops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), kStops.size() - 2);
  const auto part = [&](std::size_t i) {
    return static_cast<std::uint8_t>(
        std::lround(std::lerp(kStops[stop][i], kStops[stop + 1][i], place - static_cast<double>(stop))));
  };
  return {part(0), part(1), part(2)};
}

/// Whole powers of ten.
struct StrengthScale {
  double share(double strength) const { return (std::log10(strength) - low) / (high - low); }

  double low = 0, high = 1;
};

void draw_strength_scale(plot::Canvas& canvas, const StrengthScale& scale, std::string_view quantity) {
  constexpr double kLeft = kMatrixLeft + kMatrixPixels + 30, kBottom = kMatrixTop + kMatrixPixels;
  for (int row = 0; row < kMatrixPixels; ++row)
    canvas.fill({kLeft, kBottom - row - 1, kLeft + 20, kBottom - row},
                strength_colour((row + 0.5) / kMatrixPixels));
  for (int decade = 0; decade <= std::lround(scale.high - scale.low); ++decade) {
    const double strength = std::pow(10.0, scale.low + decade);
    plot::draw_text(canvas, fmt::format("{:g}", strength),
                    {kLeft + 28, kBottom - scale.share(strength) * kMatrixPixels},
                    {0.9 * kMatrixText, plot::kInk});
  }
  plot::draw_text(canvas, quantity, {kLeft + 110, kBottom - kMatrixPixels / 2.0},
                  {kMatrixText, plot::kInk, plot::Align::middle, true});
}

void draw_label_axes(plot::Canvas& canvas, const std::vector<std::uint32_t>& labels) {
  constexpr double kLeft = kMatrixLeft, kTop = kMatrixTop;
  constexpr double kRight = kLeft + kMatrixPixels, kBottom = kTop + kMatrixPixels;
  canvas.fill({kLeft - 1, kTop - 1, kRight + 1, kBottom + 1}, plot::kInk);
  canvas.fill({kLeft, kTop, kRight, kBottom}, plot::kWhite);
  const double size = 0.9 * kMatrixText;
  const double cell = kMatrixPixels / static_cast<double>(labels.size());
  const auto every = static_cast<std::size_t>(std::ceil(3.6 * size / cell));
  for (std::size_t row = 0; row < labels.size(); row += every) {
    const double along = std::floor((static_cast<double>(row) + 0.5) * cell);
    const std::string text = std::to_string(labels[row]);
    canvas.fill({kLeft - 6, kTop + along, kLeft, kTop + along + 1}, plot::kInk);
    plot::draw_text(canvas, text, {kLeft - 10, kTop + along}, {size, plot::kInk, plot::Align::end});
    canvas.fill({kLeft + along, kBottom, kLeft + along + 1, kBottom + 6}, plot::kInk);
    plot::draw_text(canvas, text, {kLeft + along, kBottom + 18}, {size, plot::kInk, plot::Align::middle});
  }
  plot::draw_text(canvas, "Label", {(kLeft + kRight) / 2, kBottom + 45},
                  {kMatrixText, plot::kInk, plot::Align::middle});
  plot::draw_text(canvas, "Label", {22, (kTop + kBottom) / 2},
                  {kMatrixText, plot::kInk, plot::Align::middle, true});
}

}  // namespace

plot::Canvas draw_connectome(const Connectome& connectome, std::string_view quantity) {
  plot::Canvas canvas(kMatrixLeft + kMatrixPixels + 160, kMatrixTop + kMatrixPixels + 70, plot::kWhite);
  const std::vector<std::uint32_t>& labels = connectome.labels;
  draw_label_axes(canvas, labels);

  std::vector<Connection> rising = connectome.connections;
  std::erase_if(rising, [](const Connection& one) { return one.strength == 0; });
  std::ranges::sort(rising, {}, &Connection::strength);
  StrengthScale scale;
  if (!rising.empty()) {
    scale.high = std::ceil(std::log10(std::max(rising.back().strength, 1e-300)));
    scale.low =
        std::clamp(std::floor(std::log10(rising[0].strength)), scale.high - kMostDecades, scale.high - 1);
  }
  draw_strength_scale(canvas, scale, quantity);

  const auto pixels_of = [&](std::uint32_t label) {
    const auto row = static_cast<std::size_t>(std::ranges::lower_bound(labels, label) - labels.begin());
    const std::size_t first = row * kMatrixPixels / labels.size();
    const std::size_t end = std::max(first + 1, (row + 1) * kMatrixPixels / labels.size());
    return std::array{static_cast<double>(first), static_cast<double>(end)};
  };
  for (const Connection& one : rising) {
    const auto low = pixels_of(one.low), high = pixels_of(one.high);
    for (const auto& [across, down] : {std::pair(low, high), std::pair(high, low)}) {
      canvas.fill(
          {kMatrixLeft + across[0], kMatrixTop + down[0], kMatrixLeft + across[1], kMatrixTop + down[1]},
          strength_colour(scale.share(one.strength)));
    }
  }
  return canvas;
}

}  // namespace tracta::mri

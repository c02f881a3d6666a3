#include "mri/report/cleaning_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/plot/font.hpp"
#include "mri/volume/brain_size.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::array<Cut, 2> kComparedCuts{{{View::axial, 0.45}, {View::sagittal, 0.45}}};

std::string steps_table(const PerStep<StepOutcome>& steps) {
  std::string html = "<table id=\"steps\">\n";
  for (std::size_t step = 0; step < steps.size(); ++step)
    html += fmt::format("<tr><th>{}<td>{}\n", kCleanStepNames[step], plot::escaped(steps[step].account));
  return html + "</table><br>\n";
}

struct Panel {
  std::string_view label;
  Backdrop backdrop;
};

std::string comparison_figure(std::span<const Panel> panels, const Mask& brain, bool has_outline,
                              std::string_view title, std::string_view caption) {
  // The page stretches a picture of two panels, whose voxels are many pixels wide anyway.
  const SliceRow slices(brain, kPageWidth / 3, kComparedCuts);
  const Backdrop outline = has_outline ? grey_backdrop(to_image(brain), 0, {}) : Backdrop{};
  std::vector<plot::Canvas> pictures;
  for (const auto& [label, backdrop] : panels)
    plot::draw_text(pictures.emplace_back(slices.draw(backdrop, has_outline ? &outline : nullptr)), label,
                    {6, 10}, {14, kOutlineColour});
  return plot::figure_html(side_by_side(pictures), title, caption);
}

std::string change_figure(const StepChange& change, const Mask& brain) {
  constexpr PerStep<std::array<std::string_view, 2>> kWords{{{
      {"Denoising", "What was removed is shown five times as bright, and should show no anatomy."},
      {"Unringing",
       "What was removed is shown five times as bright. It should be ripples along sharp edges."},
      {"Distortion",
       "The two phase encodings stretch and squeeze the brain in opposite ways, and its true shape lies "
       "between them."},
      {"Motion and eddy currents",
       "It is the one that lay furthest off. Afterwards its brain should fill the outline."},
      {"Bias", "Afterwards the white matter should be about equally bright throughout."},
  }}};
  const Window window{0, std::max(automatic_window(change.before, 0).white, 1e-20F)};
  std::vector<Panel> panels;
  panels.push_back({"before", grey_backdrop(change.before, 0, window)});
  if (change.reversed) panels.push_back({"reversed", grey_backdrop(*change.reversed, 0, window)});
  panels.push_back({"after", grey_backdrop(change.after, 0, window)});
  if (change.step == CleanStep::denoise || change.step == CleanStep::unring) {
    const FloatImage removed(change.before.grid, 1);
    std::ranges::transform(float_samples(change.before), float_samples(change.after), removed.values.begin(),
                           std::minus());
    panels.push_back({"removed", grey_backdrop(removed.image, 0, {-window.white / 10, window.white / 10})});
  }
  const auto [title, advice] = kWords.of(change.step);
  return comparison_figure(panels, brain, change.step == CleanStep::motion, title,
                           fmt::format("Volume {}, at b = {:.0f}. {}", change.volume, change.b, advice));
}

Check distortion_finding(const PairAgreement& agreement, double scale) {
  // The field is so free that it brings even two people's heads to 0.93.
  const Measure match{
      "polarity_correlation", "", {.care_below = 0.975, .unusable_below = 0.93}, agreement.correlation};
  const Measure shift{"distortion_mm", "mm", {.care_below = 0.25 * scale}, agreement.shift_mm};
  return judged("Distortion", {match, shift}, fmt::format("{:.2g} mm, corrected", agreement.shift_mm),
                fmt::format("The two phase encodings now correlate at {:.3f}.{}", agreement.correlation,
                            match.is_faulty() ? " That is low: check that the reversed series is of this "
                                                "head and session, and that the axis is right."
                            : shift.is_faulty()
                                ? " They hardly differed, so check that the second one really is reversed."
                                : ""));
}

}  // namespace

Backdrop direction_colours(const Image& rgb) { return colour_backdrop(rgb, 0.7F); }

Section cleaning_section(const PerStep<StepOutcome>& steps, std::span<const StepChange> changes,
                         const ColourChange& colours, const Mask& brain,
                         const std::optional<PairAgreement>& agreement) {
  const auto whole = [&steps, colours, &brain] {
    return steps_table(steps) +
           comparison_figure(std::array<Panel, 2>{{{"before", colours.before},
                                                   {"after", direction_colours(colours.after)}}},
                             brain, false, "All steps",
                             "Direction colour. Motion and eddy currents give the brain a bright rim.");
  };
  Section section{"Cleaning", {}, {whole}};
  for (const StepChange& change : changes)
    section.figures.emplace_back([&] { return change_figure(change, brain); });
  if (agreement) section.checks.push_back(distortion_finding(*agreement, brain_scale(brain.grid, &brain)));
  return section;
}

}  // namespace tracta::mri

#include "mri/report/motion_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/math/statistics.hpp"
#include "base/plot/svg.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kCure =
    "The maps include that: correct the scan with `tracta dwi clean`, and run again.";
/// A sound scan's pulse dims a slice of the brainstem by less, and a fit hardly feels that.
constexpr double kLeastHarmfulLoss = 0.2;

Check motion_finding(const MotionRecord& record, Damage damage, double scale) {
  // Corrected motion still leaves its traces within the volumes, but only where it was large.
  const bool remains = damage == Damage::remains;
  Measure largest{"largest_motion_mm", "mm", {.care_above = scale * (remains ? 2 : 3)}};
  Measure lasting{"lasting_motion_mm", "mm", {.unusable_above = scale * (remains ? 5 : 15)}};
  std::vector<double> all;
  std::size_t worst = 0;
  for (std::size_t volume = 0; volume < record.volumes.size(); ++volume) {
    if (!record.volumes[volume]) continue;
    all.push_back(remains ? record.volumes[volume]->displacement : record.volumes[volume]->head_motion);
    if (all.back() <= largest.figure.value_or(-1)) continue;
    largest.figure = all.back();
    worst = volume;
  }
  if (all.empty())
    return unchecked("Motion", {largest, lasting},
                     fmt::format("The scan does not allow it: {}.", record.why_hidden));
  lasting.figure = quantile_of(all, 0.9);
  const std::string place =
      fmt::format("In volume {} the {} furthest from the first unweighted volume", worst,
                  remains ? "brain lies, by motion and eddy currents," : "head lay");
  return judged(
      "Motion", {largest, lasting},
      fmt::format("Up to {:.2g} mm{}", *largest.figure, remains ? "" : ", corrected"),
      !largest.is_faulty()
          ? place + "."
          : fmt::format("{}, and a tenth of the volumes are {:.2g} mm or more from it. {}", place,
                        *lasting.figure,
                        remains ? kCure : "Motion within a volume is not corrected, so look at the maps."));
}

Check dropout_finding(const SliceTable& table, Damage damage) {
  const bool remains = damage == Damage::remains;
  Measure share{
      "outlier_slices_percent", "%", {.care_above = remains ? 0.5 : 1, .unusable_above = remains ? 5 : 10}};
  Measure lone{"outlier_slices_of_lone_b0", "", {.care_above = 0}};
  Measure gravest{"largest_slice_loss_percent", "%", remains ? Thresholds{.care_above = 25} : Thresholds{}};
  std::size_t judged_slices = 0, outliers = 0, of_lone = 0, judged_volumes = 0;
  double loss = 0;
  std::string where;
  for (std::size_t volume = 0; volume < table.size(); ++volume) {
    const std::size_t before = judged_slices;
    for (std::size_t slice = 0; slice < table[volume].size(); ++slice) {
      const JudgedSlice& one = table[volume][slice];
      judged_slices += one.state != SliceState::unjudged ? 1 : 0;
      if (!one.is_outlier() || (remains && one.loss < kLeastHarmfulLoss)) continue;
      ++outliers;
      of_lone += one.state != SliceState::predictable ? 1 : 0;
      if (one.loss > loss)
        where = fmt::format("Slice {} of volume {} lack{} {:.0f}% of its signal.", slice, volume,
                            remains ? "s" : "ed", 100 * (loss = one.loss));
    }
    judged_volumes += judged_slices > before ? 1 : 0;
  }
  if (outliers == 0 && judged_volumes < 2) {
    return unchecked("Dropout", {share, lone, gravest},
                     fmt::format("A slice that lost signal stands out only in a shell of eight volumes, and "
                                 "with {} voxels of brain.",
                                 kLeastJudgedVoxels));
  }
  share.figure = 100 * static_cast<double>(outliers) / static_cast<double>(judged_slices);
  lone.figure = static_cast<double>(of_lone);
  gravest.figure = 100 * loss;
  if (outliers == 0)
    return judged("Dropout", {share, lone, gravest},
                  fmt::format("None in {}", count_of(judged_slices, "slice")),
                  "No slice lacks much of the signal that the other volumes predict.");
  Check check = judged("Dropout", {share, lone, gravest},
                       fmt::format("{} of {}{}", with_commas(outliers), count_of(judged_slices, "slice"),
                                   remains ? "" : ", corrected"),
                       where);
  if (remains && check.level != plot::Level::good) check.detail += fmt::format(" {}", kCure);
  if (!remains && of_lone > 0)
    check.detail +=
        fmt::format(" Nothing predicts the only unweighted volume, so its {} could at best be scaled up.",
                    count_of(of_lone, "slice"));
  return check;
}

std::string motion_figure(const MotionRecord& record) {
  std::vector<plot::Position> all, rigid;
  double highest = 1;
  for (std::size_t volume = 0; volume < record.volumes.size(); ++volume) {
    if (!record.volumes[volume]) continue;
    all.push_back({static_cast<double>(volume), record.volumes[volume]->displacement});
    rigid.push_back({static_cast<double>(volume), record.volumes[volume]->head_motion});
    highest = std::max({highest, all.back().y, rigid.back().y});
  }
  if (all.empty()) return "";
  plot::SvgPlot plot({"volume, from 0", 0, all.back().x, true}, {"displacement in mm", 0, 1.08 * highest});
  plot.add_line(rigid, plot::kSeriesColours[1]);
  plot.add_line(all, plot::kSeriesColours[0]);
  plot.add_legend(std::array<plot::LegendEntry, 2>{
      {{"with eddy currents", plot::kSeriesColours[0]}, {"motion alone", plot::kSeriesColours[1]}}});
  return plot.figure_html("Motion",
                          "The mean over the brain, from its place in the first unweighted volume.");
}

std::string slices_figure(const SliceTable& table) {
  constexpr plot::Colour kOutlier{200, 30, 30}, kDim{244, 205, 140};
  constexpr double kDimLoss = 0.05;
  plot::SvgPlot plot({"volume, from 0", -0.5, static_cast<double>(table.size()) - 0.5, true},
                     {"slice, from 0", -0.5, static_cast<double>(table.front().size()) - 0.5, true});
  bool has_judged = false;
  for (std::size_t volume = 0; volume < table.size(); ++volume) {
    for (std::size_t slice = 0; slice < table[volume].size(); ++slice) {
      const JudgedSlice& one = table[volume][slice];
      has_judged = has_judged || one.state != SliceState::unjudged;
      if (one.loss < kDimLoss) continue;
      plot.add_cell({static_cast<double>(volume), static_cast<double>(slice)},
                    one.is_outlier() ? kOutlier : kDim,
                    fmt::format("volume {}, slice {}: {:.0f}% less", volume, slice, 100 * one.loss));
    }
  }
  if (!has_judged) return "";
  plot.add_legend(std::array<plot::LegendEntry, 2>{{{"outlier", kOutlier}, {"over 5% dimmer", kDim}}});
  return plot.figure_html(
      "Outlier slices",
      "Those that are dimmer than the other volumes predict. A sound scan has next to no red.");
}

}  // namespace

Section motion_section(const MotionRecord& record, Damage damage, double scale) {
  Section section{"Motion and dropout",
                  {motion_finding(record, damage, scale), dropout_finding(record.slices, damage)}};
  if (std::ranges::any_of(section.checks,
                          [](const Check& check) { return check.level != plot::Level::unknown; }))
    section.figures = {[&] {
      return "<div class=\"columns\">\n" + motion_figure(record) + slices_figure(record.slices) + "</div>\n";
    }};
  return section;
}

}  // namespace tracta::mri

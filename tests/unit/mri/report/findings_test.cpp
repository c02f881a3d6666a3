#include <gtest/gtest.h>

#include <numbers>

#include "base/math/algebra.hpp"
#include "base/plot/bar_plot.hpp"
#include "mri/report/direction_plot.hpp"
#include "mri/report/mask_finding.hpp"
#include "mri/report/scan_findings.hpp"

namespace tracta::mri {
namespace {

TEST(Html, Base64MatchesRfc4648) {
  EXPECT_EQ(plot::base64(""), "");
  EXPECT_EQ(plot::base64("f"), "Zg==");
  EXPECT_EQ(plot::base64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(plot::base64("\xFB\xFF\xFE"), "+//+");
}

TEST(Html, TheGravestFindingGivesTheVerdict) {
  const auto verdict = [](const std::vector<plot::Finding>& findings, bool has_warnings) {
    const plot::Finding overall = plot::overall_verdict(findings, has_warnings);
    return overall.headline + " " + overall.detail;
  };
  EXPECT_EQ(verdict({{"A"}}, false), "Usable. No check found a fault.");
  EXPECT_EQ(verdict({{"A"}, {"B", plot::Level::unknown}}, false),
            "No fault found. These could not be checked: B.");
  EXPECT_EQ(verdict({{"A"}}, true), "Use with care. Look at: Warnings.");
  EXPECT_EQ(verdict({{"A", plot::Level::problem}, {"B", plot::Level::caution}}, true),
            "Not usable as it is. Look at: A.");
}

TEST(Findings, TheGapOfAnIcosahedronIsFromACornerToAFace) {
  constexpr double kPhi = std::numbers::phi;
  std::vector<Gradient> gradients{{{1, 1, 1}, 0}};
  for (const double sign : {-1.0, 1.0}) {
    for (const Vec3& corner : {Vec3{0, sign, kPhi}, Vec3{sign, kPhi, 0}, Vec3{kPhi, 0, sign}})
      gradients.push_back({normalised(corner), 1000});
  }
  EXPECT_NEAR(largest_gap_degrees(gradients), 37.38, 0.7);
  EXPECT_EQ(directions_finding(gradients).level, plot::Level::good);
  for (Gradient& gradient : gradients) gradient.direction = normalised(gradient.direction + Vec3{0, 0, 3});
  EXPECT_EQ(directions_finding(gradients).level, plot::Level::caution);
}

TEST(Findings, NameTheSideOnWhichTheMaskIsCut) {
  // Stored PSL, with 10 mm voxels. The mask fills the left half, but for a rim.
  Mask mask{{{8, 8, 8}, {{{{0, 0, -10}, {-10, 0, 0}, {0, 10, 0}}}}}, std::vector<std::uint8_t>(512)};
  for (std::size_t voxel = 0; voxel < 512; ++voxel) {
    const auto [i, j, k] = voxel_coordinates(mask.grid, voxel);
    mask.inside[voxel] = i > 0 && i < 7 && j < 7 && k >= 4 ? 1 : 0;
  }
  EXPECT_EQ(mask_finding(mask, false, {.end = mask.grid.size}, {.voxels_fitted = 168}, 1).headline,
            "Cut off at the left");
}

TEST(Findings, BValuesInOtherUnitsShowInMd) {
  const std::vector<float> fa{0.1F, 0.2F, 0.7F};
  EXPECT_EQ(tissue_finding(fa, std::vector{0.7e-3F, 0.8e-3F, 3e-3F}, 1000).level, plot::Level::good);
  EXPECT_EQ(tissue_finding(fa, std::vector{0.7e-9F, 0.8e-9F, 3e-9F}, 1000).level, plot::Level::caution);
}

TEST(Findings, FibresMustBeThereAndLongEnough) {
  EXPECT_EQ(fibres_finding({.seeds = 9}, 1).level, plot::Level::problem);
  EXPECT_EQ(fibres_finding({.seeds = 9, .fibres = 2, .points = 22, .step = 1.5}, 1).level,
            plot::Level::caution);
  EXPECT_EQ(fibres_finding({.seeds = 9, .fibres = 2, .points = 42, .step = 1.5}, 1).headline,
            "2, 30 mm long on average");
  // In a mouse.
  EXPECT_EQ(fibres_finding({.seeds = 9, .fibres = 2, .points = 42, .step = 0.1}, 0.08).level,
            plot::Level::good);
}

TEST(Plots, AHistogramCountsEachValueOnce) {
  const plot::BarPlot plot =
      plot::histogram_plot(std::vector{0.0F, 0.49F, 0.5F, 1.0F, 1.0F, 1.0F, 2.0F, -1.0F}, {"", 0, 1}, 2, "");
  EXPECT_DOUBLE_EQ(plot.bars.at(0).height, 25);
  EXPECT_DOUBLE_EQ(plot.bars.at(1).height, 50);
}

TEST(Plots, ADirectionAndItsOppositeAreOneMarkTowardsTheLeftAndFront) {
  constexpr plot::Colour kMark{255, 0, 0};
  for (const double sign : {-1.0, 1.0}) {
    const DirectionMark mark{sign * normalised({-1, 1, 1}), kMark};
    const plot::Canvas canvas = draw_direction_plot({&mark, 1}, 234, 10);
    // The disc's radius is 100, and equal areas put this direction at √(1 - 1/√3) of it.
    EXPECT_EQ(canvas.row(117 - 46)[117 - 46], kMark);
  }
}

}  // namespace
}  // namespace tracta::mri

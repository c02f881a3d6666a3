#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/plot/axes.hpp"
#include "base/plot/font.hpp"
#include "base/plot/line_plot.hpp"
#include "base/plot/png.hpp"
#include "support/pixels.hpp"

namespace tracta::plot {
namespace {

TEST(Canvas, ShapesCoverTheirTrueArea) {
  Canvas rectangle(40, 40, kBlack), triangle = rectangle, disc = rectangle, ring = rectangle;
  rectangle.fill({3.25, 4.5, 20.5, 9.75}, kWhite);
  EXPECT_NEAR(testing::Ink(rectangle).area, 17.25 * 5.25, 0.2);
  triangle.fill_polygon(std::vector<Position>{{2, 3}, {32, 3}, {11.5, 33}}, kWhite);
  EXPECT_NEAR(testing::Ink(triangle).area, 450, 1);
  EXPECT_NEAR(testing::Ink(triangle).centre.y, 13, 0.05);
  disc.fill_disc({20.3, 18.6}, 10, kWhite);
  EXPECT_NEAR(testing::Ink(disc).area, 100 * std::numbers::pi, 1);
  EXPECT_NEAR(testing::Ink(disc).centre.x, 20.3, 0.02);
  ring.stroke_circle({20, 20}, 15, 2, kWhite);
  EXPECT_NEAR(testing::Ink(ring).area, 60 * std::numbers::pi, 1);
}

TEST(Canvas, ALineHasTheSameWeightAtAnyAngleAndInAnyNumberOfPieces) {
  EXPECT_TRUE(rc::check([] {
    const double angle = *rc::gen::inRange(0, 628) / 100.0;
    const int pieces = *rc::gen::inRange(1, 40);
    std::vector<Position> points;
    for (int piece = 0; piece <= pieces; ++piece) {
      const double along = 40.0 * piece / pieces - 20;
      points.push_back({25.2 + along * std::cos(angle), 24.9 + along * std::sin(angle)});
    }
    Canvas canvas(50, 50, kBlack);
    canvas.stroke(points, 3, kWhite);
    RC_ASSERT(std::abs(testing::Ink(canvas).area - (120 + 2.25 * std::numbers::pi)) < 4);
  }));
}

TEST(Canvas, CutsOffWhatFallsOutside) {
  Canvas canvas(10, 10, kBlack);
  canvas.stroke({-1e9, 5}, {1e9, 5}, 2, kWhite);
  EXPECT_NEAR(testing::Ink(canvas).area, 20, 0.1);
  canvas.paste(Canvas(5, 5, kWhite), -3, -3);
  canvas.paste(Canvas(5, 5, kWhite), 30, 0);
  EXPECT_NEAR(testing::Ink(canvas).area, 24, 0.1);
}

TEST(Typeface, IsCentredOnItsAnchorEitherWayUp) {
  for (const bool upward : {false, true}) {
    Canvas canvas(100, 100, kBlack);
    draw_text(canvas, "HΘH", {50, 40}, {30, kWhite, Align::middle, upward});
    EXPECT_GT(testing::Ink(canvas).area, 300);
    EXPECT_NEAR(testing::Ink(canvas).centre.x, 50, 1);
    EXPECT_NEAR(testing::Ink(canvas).centre.y, 40, 1);
  }
  EXPECT_EQ(text_width("caf\xE9!", 10), text_width("caf\uFFFD!", 10));
}

TEST(Png, HoldsEveryPixel) {
  Canvas canvas(7, 5, {1, 2, 3});
  canvas.fill_disc({3, 2}, 2, {250, 120, 7});
  const Canvas read = testing::decode_png(encode_png(canvas));
  ASSERT_EQ(read.height(), 5);
  for (int y = 0; y < 5; ++y) EXPECT_TRUE(std::ranges::equal(read.row(y), canvas.row(y)));
}

TEST(Ticks, AreRoundAndSayWhatTheyMark) {
  using Texts = std::vector<std::string>;
  EXPECT_EQ(choose_ticks({"", -0.21, 0.6}, 5).texts, (Texts{"−0.2", "0.0", "0.2", "0.4", "0.6"}));
  EXPECT_EQ(choose_ticks({"", 0, 2, true}, 10).texts, (Texts{"0", "1", "2"}));
  const Ticks small = choose_ticks({"", 0.00069, 0.00091}, 3);
  EXPECT_EQ(small.texts, (Texts{"0.7", "0.8", "0.9"}));
  EXPECT_EQ(small.factor, "×10⁻³");
  EXPECT_GE(choose_ticks({"", 5, 5}, 5).values.size(), 2U);
}

TEST(LinePlot, DrawsTheMeanInsideItsSpreadAndLeavesGaps) {
  const double gap = std::nan("");
  const LinePlot plot{"node", "FA", {{"", {0, 1, 2, 3, 4}, {1, 1, gap, 3, 3}, {0.5, 0.5, gap, 0.25, 0.25}}}};
  const Canvas canvas = testing::decode_png(line_plot_png({&plot, 1}));
  struct Column {
    std::vector<int> line, band;
  };
  const auto column_at = [&](double share) {
    Column column;
    for (int y = 0; y < canvas.height(); ++y) {
      const Colour pixel = canvas.row(y)[static_cast<int>(share * canvas.width())];
      if (pixel == kSeriesColours[0]) column.line.push_back(y);
      if (pixel.blue - pixel.red > 25) column.band.push_back(y);
    }
    return column;
  };
  const Column low = column_at(0.2), high = column_at(0.9);
  ASSERT_FALSE(low.line.empty() || high.line.empty());
  const double pixels_a_unit = (low.line[1] - high.line[1]) / 2.0;
  EXPECT_NEAR(low.band.size(), pixels_a_unit, 2);
  EXPECT_NEAR(high.band.size(), pixels_a_unit / 2, 2);
  EXPECT_NEAR((low.band.front() + low.band.back()) / 2.0, low.line[1], 2);
  EXPECT_TRUE(column_at(0.5).band.empty());
}

}  // namespace
}  // namespace tracta::plot

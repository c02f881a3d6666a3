#include "mri/atlas_io/dsi_studio.hpp"

#include <gtest/gtest.h>

#include <random>

#include "mri/volume/samples.hpp"
#include "support/mat_files.hpp"

namespace tracta::mri {
namespace {

using namespace tracta::testing;

std::vector<AtlasBundle> bundles_of(const std::string& file, std::string_view names, double step_mm = 0) {
  const Scratch folder;
  return read_tt_bundles(write_gzipped(folder, "a.tt.gz", file), folder.write("a.txt", names), step_mm);
}

FibTemplate template_of(const std::string& file) {
  return read_fib_template(write_gzipped(Scratch(), "a.fib.gz", file));
}

template <class Read>
void expect_refusal(const Read& read, std::string_view cause) {
  try {
    read();
    ADD_FAILURE() << "not refused: " << cause;
  } catch (const Error& error) {
    EXPECT_NE(std::string_view(error.what()).find(cause), std::string_view::npos) << error.what();
  }
}

TEST(DsiStudio, ATemplatesDirectionsAreInWorldAxes) {
  const FibTemplate read = template_of(small_fib());
  EXPECT_EQ(read.peaks.grid, (Grid{{1, 2, 1}, {{{{-2, 0, 0}, {0, -2, 0}, {0, 0, 2}}}, {10, 20, -30}}}));
  EXPECT_EQ(float_samples(read.anisotropy)[0], 0.5F);
  EXPECT_EQ(float_samples(read.isotropic)[1], 4);
  const std::array<float, 9> expected{0, -0.3F, 0.4F, -0.25F, 0, 0, 0, 0, 0};
  for (std::size_t volume = 0; volume < expected.size(); ++volume) {
    EXPECT_NEAR(float_samples(read.peaks)[2 * volume], expected[volume], 1e-6);
    EXPECT_EQ(float_samples(read.peaks)[2 * volume + 1], 0);
  }
}

TEST(DsiStudio, ADamagedTemplateIsRefused) {
  const std::string sound = small_fib();
  std::string huge = sound, wide = sound, swapped = sound;
  store_number<std::uint32_t>(&huge[4], 0xFFFFFFFF);
  store_number<std::uint32_t>(&huge[8], 0xFFFFFFFF);
  store_number<std::int32_t>(&wide[30], 30'000);
  store_number<std::uint32_t>(swapped.data(), 1020, true);
  expect_refusal([&] { template_of(huge); }, "more than 128 MiB");
  expect_refusal([&] { template_of(wide); }, "2 values instead of 60000");
  expect_refusal([&] { template_of(swapped); }, "little-endian");
  expect_refusal([&] { template_of(small_fib(2)); }, "direction that it does not list");
  expect_refusal([&] { template_of(small_fib(-1)); }, "direction that it does not list");
  expect_refusal([&] { template_of(sound + mat_transform("trans")); }, "two matrices named trans");
  expect_refusal([&] { template_of(sound.substr(0, sound.size() - 1)); }, "cut short");
  expect_refusal([&] { template_of(""); }, "no matrix named");
}

TEST(DsiStudio, ThinningKeepsTheEndsAndTakesTheLongestStepsAllowed) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    // Straight, with even steps of `units` 16ths of a millimetre.
    const auto units = static_cast<std::int8_t>(1 + random() % 32);
    const std::size_t steps = random() % 100, stride = 32 / static_cast<std::size_t>(units);
    const TtStreamline line{{64, -32, 0}, {steps, {0, 0, units}}};
    const std::vector<Point> points = bundles_of(tt_file({line}, {0}), "A", 2)[0].fibres.points;
    ASSERT_EQ(points.size(), 1 + (steps + stride - 1) / stride);
    for (std::size_t i = 0; i < points.size(); ++i)
      EXPECT_EQ(points[i], (Point{6, 22, static_cast<float>(std::min(i * stride, steps) * units) / 16 - 30}));
  }
}

TEST(DsiStudio, StreamlinesGoToTheBundleOfTheirLine) {
  const auto bundles =
      bundles_of(tt_file({{{0, 0, 0}, {{-128, 127, 0}}}, {{16, 0, 0}, {}}, {{}, {}}}, {2, 0, 2}),
                 "Class_One\r\nClass_Empty\r\nClass_Three_L\r\n");
  ASSERT_EQ(bundles.size(), 2U);
  EXPECT_EQ(bundles[0].name, "One");
  EXPECT_EQ(bundles[0].fibres.points, (std::vector<Point>{{9, 20, -30}}));
  EXPECT_EQ(bundles[1].name, "Three_L");
  EXPECT_EQ(bundles[1].fibres.offsets, (std::vector<std::size_t>{0, 2, 3}));
  EXPECT_EQ(bundles[1].fibres.points[1], (Point{18, 20 - 127.0F / 16, -30}));
}

TEST(DsiStudio, StreamlinesAndNamesThatDoNotMatchAreRefused) {
  const TtStreamline point{};
  expect_refusal([&] { bundles_of(tt_file({point}, {1}), "A"); }, "has no line in a.txt");
  expect_refusal([&] { bundles_of(tt_file({point}, {0, 0}), "A"); }, "missing or cut short");
  expect_refusal([&] { bundles_of(tt_file({point, point}, {0}), "A"); }, "belong to no bundle");
  for (const char* names : {"X_../a", "X_A\nY_a", "A\n\nB", "X_"})
    expect_refusal([&] { bundles_of(tt_file({point}, {0}), names); }, "not a new name");
}

}  // namespace
}  // namespace tracta::mri

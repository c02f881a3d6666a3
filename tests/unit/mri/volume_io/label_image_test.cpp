#include "mri/volume_io/label_image.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>
#include <tuple>

#include "mri/volume_io/image_file.hpp"
#include "support/scratch.hpp"

namespace tracta::mri {
namespace {

using Listed = std::vector<std::tuple<std::int64_t, std::string, VoxelList>>;

/// A row of voxels that lie in no file.
template <class Sample>
ImageHeader row_of_labels(std::vector<Sample> stored, SampleType type, double slope = 1,
                          double intercept = 0) {
  const auto owner = std::make_shared<std::vector<Sample>>(std::move(stored));
  return {.path = "labels",
          .image = {{{owner->size(), 1, 1}}, 1, type, {owner, owner->data()}, slope, intercept}};
}

Listed listed_regions(const ImageHeader& header, const std::optional<Mask>& within = {}) {
  const Mask all{header.image.grid, std::vector<std::uint8_t>(header.image.grid.voxel_count(), 1)};
  Listed listed;
  for (const LabelRegion& region : read_label_regions(header, within.value_or(all), {}))
    listed.emplace_back(region.label, region.name, region.voxels);
  return listed;
}

std::string refusal_of_labels(const ImageHeader& header) {
  try {
    listed_regions(header);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

std::vector<std::uint8_t> region_bytes(const ImageHeader& header, std::optional<double> label) {
  return std::get<std::shared_ptr<const Mask>>(read_region_mask(header, label, {}))->inside;
}

/// Two layers of four voxels: 1 1 2 0 and 0 1 1 3.
ImageHeader layered_segments(const testing::Scratch& scratch, std::string_view keys) {
  const std::string text = fmt::format(
      "NRRD0004\ntype: uchar\ndimension: 4\nspace: left-posterior-superior\nsizes: 2 4 1 1\nspace "
      "directions: "
      "none (1,0,0) (0,1,0) (0,0,1)\nkinds: list domain domain domain\nencoding: ascii\n{}\n1 0 1 1 2 1 0 "
      "3\n",
      keys);
  return read_image_header(scratch.write("a.seg.nrrd", text), {});
}

std::string segment_keys(int number, std::string_view name, int layer, int label) {
  return fmt::format("Segment{0}_Name:={1}\nSegment{0}_Layer:={2}\nSegment{0}_LabelValue:={3}\n", number,
                     name, layer, label);
}

TEST(LabelImages, GiveEachOfAThousandLabelsItsVoxelsOnAnyGrid) {
  std::mt19937 random(1);
  std::vector<std::int16_t> labels(5000);
  for (std::int16_t& label : labels)
    label = static_cast<std::int16_t>(static_cast<int>(random() % 1001) - 20);
  const ImageHeader header = row_of_labels(labels, SampleType::int16);
  for (const std::uint32_t side : {1U, 2U}) {
    Mask within{{{labels.size() / side, 1, 1}}};
    within.grid.voxel_to_world.linear[0][0] = side;
    std::map<std::int64_t, VoxelList> expected;
    for (const std::int16_t label : labels) expected[label];
    for (std::uint32_t voxel = 0; voxel < within.grid.size[0]; ++voxel) {
      within.inside.push_back(voxel % 3 == 0 ? 0 : 1);
      if (within.inside.back() != 0) expected[labels[voxel * side]].push_back(voxel);
    }
    expected.erase(0);
    Listed listed;
    for (const auto& [label, voxels] : expected) listed.emplace_back(label, "", voxels);
    EXPECT_EQ(listed_regions(header, within), listed);
  }
}

TEST(LabelImages, AreWholeToWithinTheRoundingOfTheirScale) {
  for (int highest = 2; highest < 255; ++highest) {
    std::vector<std::int8_t> stored;
    Listed expected;
    for (int label = 0; label <= highest; ++label) {
      stored.push_back(static_cast<std::int8_t>(std::lround(255.0 * label / highest) - 128));
      if (label > 0) expected.emplace_back(label, "", VoxelList{static_cast<std::uint32_t>(label)});
    }
    const float slope = static_cast<float>(highest) / 255;
    const ImageHeader header = row_of_labels(stored, SampleType::int8, slope, 128 * slope + 1e-5);
    ASSERT_EQ(listed_regions(header), expected) << highest;
    std::vector<std::uint8_t> inside(stored.size(), 1);
    inside[0] = 0;
    ASSERT_EQ(region_bytes(header, {}), inside);
    std::fill(inside.begin() + 2, inside.end(), 0);
    ASSERT_EQ(region_bytes(header, 1), inside);
  }
}

TEST(LabelImages, ThatHoldNoLabelsAreRefused) {
  const std::vector<std::uint8_t> bytes{0, 100, 255};
  EXPECT_TRUE(refusal_of_labels(row_of_labels(bytes, SampleType::uint8, 1 / 255.0)).find("not whole") !=
              std::string::npos);
  EXPECT_TRUE(refusal_of_labels(row_of_labels(bytes, SampleType::uint8, 7.98)).find("cannot tell") !=
              std::string::npos);
  EXPECT_THROW(region_bytes(row_of_labels(bytes, SampleType::uint8, 7.98), 798), Error);
  EXPECT_TRUE(refusal_of_labels(row_of_labels<float>({0, NAN}, SampleType::float32)).find("no label") !=
              std::string::npos);
  const testing::Scratch scratch;
  EXPECT_TRUE(refusal_of_labels(layered_segments(scratch, "")).find("2 volumes") != std::string::npos);
  EXPECT_TRUE(
      refusal_of_labels(layered_segments(scratch, segment_keys(0, "A", 2, 1))).find("lacks the layer") !=
      std::string::npos);
}

TEST(SlicerSegments, KeepTheirNamesAndMayOverlap) {
  const testing::Scratch scratch;
  const ImageHeader header =
      layered_segments(scratch, segment_keys(0, "Tumour: core", 0, 1) + segment_keys(1, "Ödem", 1, 1) +
                                    segment_keys(2, "x", 1, 3) + segment_keys(3, "x", 0, 9));
  const Listed expected{
      {1, "Tumour: core", {0, 1}}, {1, "Ödem", {1, 2}}, {3, "x (segment 3)", {3}}, {9, "x (segment 4)", {}}};
  EXPECT_EQ(listed_regions(header), expected);
  EXPECT_EQ(region_bytes(header, 3), (std::vector<std::uint8_t>{0, 0, 0, 1}));
  EXPECT_EQ(region_bytes(header, {}), (std::vector<std::uint8_t>{1, 1, 1, 1}));
  EXPECT_THROW(region_bytes(header, 1), Error);
}

TEST(SlicerSegments, WithoutLayerKeysHaveALayerEach) {
  const testing::Scratch scratch;
  EXPECT_EQ(listed_regions(layered_segments(scratch, "Segment0_Name:=A\nSegment1_Name:=B\n")),
            (Listed{{1, "A", {0, 1}}, {1, "B", {1, 2}}}));
}

}  // namespace
}  // namespace tracta::mri

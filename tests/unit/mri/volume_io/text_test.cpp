#include <gtest/gtest.h>

#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/points_file.hpp"
#include "mri/volume_io/region_text.hpp"
#include "support/scratch.hpp"

namespace tracta::mri {
namespace {

std::vector<Point> points_in(std::string_view text) {
  return read_points(testing::Scratch().write("points.txt", text));
}

TEST(PointsFiles, ReadAlikeHoweverTheyAreSaved) {
  const std::vector<Point> expected{{1.5F, -2, 3}, {40, 5.25F, -6}};
  for (const char* text : {
           "1.5 -2 3\n40 5.25 -6",
           "\uFEFF1.5\t-2\t3\r\n\r\n40\t5.25\t-6\r\n\t\t\r\n",
           "1.5 -2 3\r40 5.25 -6\r",
           "1.5,-2,3\n,,\n40,5.25,-6,\n",
           "1.5, -2, 3 # left\n# right\n  +4e1 ,5.25 , -6.\n",
           "1,5;-2;3\n40;5,25;-6\n",
           "1,5 \u22122\u00A03\n40 5,25 -6\n",
           "\"1,5\",\"-2\",\"3\"\n\"40\",\"5,25\",\"-6\"\n",
           "```\n(1.5, -2, 3)\n(40, 5.25, -6)\n```\n",
           "1.5 \u20132 3\n40 5.25 \u20136\n",
           "label,x,y,z\n\"left, upper CST\",1.5,-2,3\nright CST,40,5.25,-6\n",
           "x (mm) y (mm) z (mm)\n1.5  -2\t3\n40 5.25 -6\n",
           "[[1.5, -2, 3],\n [40, 5.25, -6]]\n",
           "Seeds of subject 12\n\nX (mm)\tY (mm)\tZ (mm)\n1.5\t-2\t3\n40\t5.25\t-6\n",
           "sep=;\nZ;name;X;Y\n3;left;1.5;-2\n-6;right;40;5.25\n",
           ",x,y,z\n0,1.5,-2,3\n1,40,5.25,-6\n",
           "\"\",\"x\",\"y\",\"z\"\n\"1\",1.5,-2,3\n\"2\",40,5.25,-6\n",
       }) {
    EXPECT_TRUE(points_in(text) == expected) << text;
  }
}

TEST(PointsFiles, NameTheCauseWhereTheyAreUnclear) {
  using namespace std::string_view_literals;
  for (const auto& [text, cause] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"1 2 3\n4 5\n", "line 2 has 2 numbers"},
           {"1,5,2,5,3,5\n", "line 1 has 6 numbers"},
           {"1 2.O 3\n4 5 6\n", "line 1: '2.O' is not a number"},
           {"1 2 3\nend of list\n", "line 2: 'end' is not a number"},
           {"1 nan 3\n", "not finite"},
           {"id,x,y,z\n1,10,,30\n", "line 2: '' is not a number"},
           {"x,y,z\n1,5,2,3\n", "4 cells under a header of 3"},
           {"10mm 20mm 30mm\n4 5 6\n", "'10mm' is not a number"},
           {"1 2 3 left CST seed point\n4 5 6\n", "'left' is not a number"},
           {"1 (2) 3\n", "'(2)' is not a number"},
           {"#DIV/0!,2,3\n4,5,6\n", "'#DIV/0!' is not a number"},
           {"1,250\t2\t3\n", "thousands separator"},
           {"x y z\n", "no rows of numbers"},
           {"\xff\xfe"
            "1\0 \0"
            "2\0"sv,
            "UTF-8"},
       }) {
    try {
      points_in(text);
      ADD_FAILURE() << text;
    } catch (const Error& error) {
      EXPECT_NE(std::string_view(error.what()).find(cause), std::string_view::npos) << error.what();
    }
  }
}

TEST(GradientsFromNumbers, CountAShellOnceWhereverItIsTold) {
  const ImageHeader scan{.image = {.volumes = 3}};
  for (const double first : {500.0, 2000.0}) {
    const GradientTable table = gradients_from_numbers(
        "numbers", std::vector{0.0, first, 2000.0}, {{0, 0, 0}, {0.5, 0, 0}, {0, 1, 0}}, kIdentity, scan, {});
    EXPECT_EQ(table.gradients[1].b, 500);
    EXPECT_EQ(table.gradients[2].b, 2000);
  }
}

TEST(RegionText, GivesEveryKind) {
  const auto shape = [](std::string_view text) { return std::get<Region>(parse_region(text)); };
  EXPECT_EQ(std::get<Sphere>(shape("-10, 2.5,+3,4")).centre, (Vec3{-10, 2.5, 3}));
  EXPECT_EQ(std::get<Box>(shape("BOX:5,-1,0,-5,1,2")).low, (Vec3{-5, -1, 0}));
  EXPECT_EQ(std::get<Plane>(shape("plane:Z=-7")).axis, 2);
  EXPECT_EQ(std::get<Plane>(shape("plane:Z=-7")).position, -7);
  EXPECT_EQ(std::get<ImageRegion>(parse_region("a:b/labels.nii:17")).path, "a:b/labels.nii");
  EXPECT_EQ(std::get<ImageRegion>(parse_region("a:b/labels.nii:17")).label, 17);
  EXPECT_FALSE(std::get<ImageRegion>(parse_region("left,right.nii")).label);
  for (const char* text : {"1,2,3", "1,2,3,0", "1,2,,3,4", "box:1,2,3", "box:0,0,0,1,1,0",
                           "box:0,0,0,1,1,nan", "plane:w=0", "plane:x"}) {
    EXPECT_THROW(parse_region(text), UsageError) << text;
  }
}

}  // namespace
}  // namespace tracta::mri

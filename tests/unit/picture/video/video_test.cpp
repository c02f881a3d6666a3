#include "picture/video/video.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>

#include "base/io/natural_order.hpp"
#include "picture/video/frame_store.hpp"
#include "support/scratch.hpp"
#include "support/videos.hpp"

namespace tracta::testing {
namespace {

using GreyLevels = std::vector<int>;
constexpr int kNoFrame = -1;
constexpr std::array kAviIndexes{AviRecipe::Index::none, AviRecipe::Index::relative,
                                 AviRecipe::Index::absolute, AviRecipe::Index::open_dml};

class Videos : public ::testing::Test {
 protected:
  static AviRecipe six_frames(AviRecipe::Index index = AviRecipe::Index::relative) {
    return {{grey_jpeg(10), grey_jpeg(20), grey_jpeg(30), grey_jpeg(40), grey_jpeg(50), grey_jpeg(60)},
            index};
  }

  picture::Video open(const Path& path, const picture::FrameTiming& timing = {}) {
    warnings.clear();
    return {path, timing, {.on_warning = [&](std::string_view text) { warnings += text; }}};
  }
  picture::Video open_avi(const std::string& bytes, const picture::FrameTiming& timing = {}) {
    return open(folder.write("a.avi", bytes), timing);
  }

  /// Each frame's first level.
  static GreyLevels levels_of(const picture::Video& video, std::uint64_t first = 0) {
    GreyLevels levels;
    picture::FrameDecoder decoder;
    picture::Packet packet;
    for (const auto reader = video.read_from(first); reader->read(packet);) {
      EXPECT_EQ(packet.frame, first + levels.size());
      const std::optional<picture::Frame> frame = decoder.decode(packet);
      levels.push_back(frame ? frame->rgbx[0] : kNoFrame);
    }
    return levels;
  }

  std::vector<double> times_from(std::string_view text) {
    const picture::Video video =
        open_avi(AviRecipe{{3, grey_jpeg(0)}}.bytes(), {.timestamps = folder.write("t.txt", text)});
    return {*video.time(0), *video.time(1), *video.time(2)};
  }
  std::string error_of_times(std::string_view text) {
    try {
      times_from(text);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  Scratch folder;
  std::string warnings;
};

TEST_F(Videos, ADroppedFrameKeepsItsSlot) {
  for (const auto index : kAviIndexes) {
    AviRecipe recipe = six_frames(index);
    recipe.frames[2] = recipe.frames[5] = "";
    const picture::Video video = open_avi(recipe.bytes());
    EXPECT_EQ(levels_of(video), (GreyLevels{10, 20, kNoFrame, 40, 50, kNoFrame}));
    EXPECT_EQ(video.time(3), 1.2);
    EXPECT_EQ(video.jpeg(2), std::nullopt);
    EXPECT_EQ(video.jpeg(3), recipe.frames[3]);
    EXPECT_EQ(video.jpeg(6), std::nullopt);
    EXPECT_EQ(warnings, "");
  }
}

TEST_F(Videos, EveryPartIsReadWhateverTheHeaderClaims) {
  for (const auto index : kAviIndexes) {
    for (const std::size_t claimed : {0, 3, 4}) {
      AviRecipe recipe = six_frames(index);
      recipe.claimed_frames = claimed;
      recipe.frames_in_first_part = claimed == 4 ? 4 : 6;
      EXPECT_EQ(levels_of(open_avi(recipe.bytes())), (GreyLevels{10, 20, 30, 40, 50, 60}));
      EXPECT_EQ(warnings, "");
    }
  }
}

TEST_F(Videos, AnInterruptedRecordingHasNoSizes) {
  AviRecipe recipe = six_frames(AviRecipe::Index::none);
  recipe.claimed_frames = 0;
  for (const std::uint32_t size : {0U, 0xFFFF'FFFFU}) {
    std::string bytes = recipe.bytes();
    for (const std::size_t place : {std::size_t{4}, bytes.find("movi") - 4})
      store_number(&bytes[place], size);
    EXPECT_EQ(levels_of(open_avi(bytes)), (GreyLevels{10, 20, 30, 40, 50, 60}));
  }
}

TEST_F(Videos, AnyLayoutCutAnywhereGivesItsWholeFrames) {
  const auto any_from = [](std::size_t first, std::size_t end) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(first, end));
  };
  EXPECT_TRUE(rc::check([&] {
    AviRecipe recipe{.index = *rc::gen::elementOf(kAviIndexes),
                     .frames_in_first_part = any_from(1, 9),
                     .has_sound = *rc::gen::arbitrary<bool>()};
    GreyLevels expected;
    for (int frame = 0; frame < 7; ++frame) {
      expected.push_back(frame > 0 && any_from(0, 4) == 0 ? kNoFrame : 30 * frame);
      recipe.frames.push_back(
          expected.back() == kNoFrame ? "" : grey_jpeg(30 * frame) + std::string(frame % 2, '\0'));
    }
    const std::string bytes = recipe.bytes();
    const auto first = any_from(0, 8);
    RC_ASSERT(levels_of(open_avi(bytes), first) == GreyLevels(expected.begin() + first, expected.end()));

    const auto cut = any_from(1, 7);
    RC_PRE(!recipe.frames[cut].empty());
    expected.resize(cut);
    const std::size_t size = bytes.find(recipe.frames[cut]) + any_from(0, recipe.frames[cut].size());
    RC_ASSERT(levels_of(open_avi(bytes.substr(0, size))) == expected);
    RC_ASSERT(warnings.find("cut short") != std::string::npos);
  }));
}

TEST_F(Videos, ErasedChunksShiftNothing) {
  for (const auto index : kAviIndexes) {
    const AviRecipe recipe = six_frames(index);
    std::string bytes = recipe.bytes();
    std::fill(&bytes[bytes.find(recipe.frames[1]) - 8], &bytes[bytes.find(recipe.frames[3]) - 8], '\0');
    EXPECT_EQ(levels_of(open_avi(bytes)), (GreyLevels{10, kNoFrame, kNoFrame, 40, 50, 60}));
  }
}

TEST_F(Videos, AnEstimateOfLostFramesIsWarnedOf) {
  AviRecipe recipe = six_frames(AviRecipe::Index::none);
  recipe.claimed_frames = 0;
  std::string bytes = recipe.bytes();
  bytes.replace(bytes.find(recipe.frames[2]) - 8, 8, "????????");
  EXPECT_EQ(levels_of(open_avi(bytes)), (GreyLevels{10, 20, kNoFrame, 40, 50, 60}));
  EXPECT_NE(warnings.find("damaged near frame 2"), std::string::npos);
}

TEST_F(Videos, AChunkOfAWrongSizeHidesNoLaterFrame) {
  const AviRecipe recipe = six_frames(AviRecipe::Index::none);
  for (const std::uint32_t size : {100U, 1000U, 0x7FFF'FFFFU}) {
    std::string bytes = recipe.bytes();
    store_number(&bytes[bytes.find(recipe.frames[2]) - 4], size);
    GreyLevels levels = levels_of(open_avi(bytes));
    levels.at(2) = 30;
    EXPECT_EQ(levels, (GreyLevels{10, 20, 30, 40, 50, 60})) << size;
  }
}

TEST_F(Videos, ADamagedIndexIsLeft) {
  for (const char junk : {'\0', '\xEE'}) {
    std::string bytes = six_frames().bytes();
    bytes.replace(bytes.find("idx1") + 8 + 2 * 16, 16, 16, junk);
    EXPECT_EQ(levels_of(open_avi(bytes)), (GreyLevels{10, 20, 30, 40, 50, 60}));
  }
}

TEST_F(Videos, WholeChunksOutweighAWrongIndexEntry) {
  const std::string whole = six_frames().bytes();
  const std::size_t entry = whole.find("idx1") + 8 + 2 * 16;
  const std::string later_place = whole.substr(entry + 2 * 16 + 8, 4);
  for (const auto& [field, junk] :
       {std::pair<std::size_t, std::string>{0, "01dc"}, {8, later_place}, {8, std::string(30, '\0')}}) {
    const std::string bytes = std::string(whole).replace(entry + field, junk.size(), junk);
    EXPECT_EQ(levels_of(open_avi(bytes)), (GreyLevels{10, 20, 30, 40, 50, 60}));
    EXPECT_EQ(warnings, "");
  }
}

TEST_F(Videos, AJpegThatEndsInZerosIsDamaged) {
  const std::string whole = grey_jpeg(10);
  const std::string zeros(4000, '\0');
  const AviRecipe recipe{{whole + zeros, whole.substr(0, whole.size() - 3) + zeros}};
  EXPECT_EQ(levels_of(open_avi(recipe.bytes())), (GreyLevels{10, kNoFrame}));
}

TEST_F(Videos, AFoldersNamesGiveTheOrderOrAWarning) {
  for (const auto& [names, warning] : {std::pair<std::vector<std::string>, std::string>{
                                           {"t0.25.jpg", "t0.5.jfif", "t0.75.jpe", "t1.0.pnm"}, ""},
                                       {{"exam7.8.jpg", "exam7.9.jpg", "exam7.10.jpg", "exam7.11.jpg"}, ""},
                                       {{"a_1_8.jpg", "a_1_9.jpg", "a_2_0.jpg", "a_2_1.jpg"}, ""},
                                       {{"cover.png", "f1.jpg", "f2.jpg", "f3.jpg"}, "is taken as frame 0"},
                                       {{"1.jpg", "2.jpg", "3.jpg", "5.jpg"}, "step unevenly"}}) {
    Scratch frames;
    for (int frame = 0; frame < 4; ++frame) frames.write(names[frame], grey_jpeg(10 * frame));
    EXPECT_EQ(levels_of(open(frames / "")), (GreyLevels{0, 10, 20, 30})) << names[0];
    EXPECT_TRUE(warning.empty() ? warnings.empty() : warnings.find(warning) != std::string::npos) << warnings;
  }
}

TEST_F(Videos, AFrameMayBeLargeButNotIncomplete) {
  std::vector<std::uint8_t> noise(4 * 400 * 400);
  std::ranges::generate(noise, std::mt19937(1));
  const std::string large = picture::encode_jpeg({400, 400, noise}).value();
  ASSERT_GT(large.size(), 65536U);
  const std::string without_end = large.substr(0, large.size() - 2);
  const std::string with_hole = large.substr(0, 5000) + large.substr(9000);
  const std::string padded = without_end + std::string(50, '\0') + "\xFF\xD9";
  const GreyLevels levels = levels_of(open_avi(AviRecipe{
      {large, without_end, padded, large.substr(0, 70'000), with_hole, "junk",
       grey_jpeg(9)}}.bytes()));
  ASSERT_NE(levels.at(0), kNoFrame);
  EXPECT_EQ(levels, (GreyLevels{levels[0], levels[0], levels[0], kNoFrame, kNoFrame, kNoFrame, 9}));
}

TEST_F(Videos, JpegFramesHaveTheFullRange) {
  EXPECT_EQ(levels_of(open_avi(AviRecipe{{grey_jpeg(68), grey_jpeg(185)}}.bytes())), (GreyLevels{68, 185}));
}

TEST_F(Videos, AFrameBorrowsNoTablesFromTheOneBefore) {
  const auto without = [](std::string jpeg, std::string_view marker) {
    for (std::size_t at = 0; (at = jpeg.find(marker)) != std::string::npos;)
      jpeg.erase(at, 2 + load_number<std::uint16_t>(&jpeg[at + 2], true));
    return jpeg;
  };
  // MJPEG may leave out the standard Huffman tables, but never the quantisers.
  const AviRecipe recipe{
      {grey_jpeg(10), without(grey_jpeg(20), "\xFF\xC4"), without(grey_jpeg(30), "\xFF\xDB")}};
  EXPECT_EQ(levels_of(open_avi(recipe.bytes())), (GreyLevels{10, 20, kNoFrame}));
}

TEST_F(Videos, AFolderIsReadAsPeopleCount) {
  folder.write("frame10.JPG", grey_jpeg(30));
  folder.write("Frame2.pgm", "P2 1 1 255 20");
  folder.write("frame1.jpeg", grey_jpeg(10));
  folder.write("frame009.png", "");
  for (const char* other : {"._frame1.jpeg", "notes.txt"}) folder.write(other, "no frame");
  const picture::Video video = open(folder / "");
  EXPECT_EQ(levels_of(video), (GreyLevels{10, 20, kNoFrame, 30}));
  EXPECT_EQ(video.time(1), std::nullopt);
  EXPECT_EQ(open(folder / "", {.frames_per_second = 4}).time(3), 0.75);
  picture::FrameDecoder decoder;
  EXPECT_EQ(decoder.decode({1, picture::Packet::Content::picture, video.jpeg(1).value()}).value().rgbx[0],
            20);

  const std::array names{"a.png",
                         "a (2).png",
                         "a (10).png",
                         "b_2_9.png",
                         "b_10_1.png",
                         "c99999999999999999999.png",
                         "c100000000000000000000.png"};
  EXPECT_TRUE(
      std::ranges::is_sorted(names, [](auto one, auto other) { return is_naturally_before(one, other); }));
}

TEST_F(Videos, AFrameStoredFromTheBottomComesTopFirst) {
  const std::string bmp =
      "BM" + words_of(0, 0, 54, 40, 1, 2, 0x18'0001, 0, 0, 0, 0, 0, 0, 0x01'0203, 0x04'0506);
  picture::FrameDecoder decoder;
  const picture::Frame frame = decoder.decode({0, picture::Packet::Content::picture, bmp}).value();
  EXPECT_EQ(GreyLevels(frame.rgbx.begin(), frame.rgbx.end()), (GreyLevels{4, 5, 6, 255, 1, 2, 3, 255}));
}

TEST_F(Videos, TimestampsAreReadAsPeopleSaveThem) {
  for (const char* text :
       {"0\n0.5\n2.25", "\uFEFFExam 7\r\nTime (s)\r\n0\r\n\r\n0.5\r\n2.25\r\n", "0\n0,5\n2,25\n",
        "\"0,0\"\n\"0,5\"\n\"2,25\"\n", "0.0,\n0.5,\n2.25,\n", "ms,time_s\n0,0\n500,0.5\n2250,2.25\n",
        "frame,time_s,zone\n0,0,1\n1,0.5,1\n2,2.25,2\n", "Frame;Time_s\n0;0\n1;0,5\n2;2,25\n"}) {
    EXPECT_EQ(times_from(text), (std::vector{0.0, 0.5, 2.25})) << text;
  }
}

TEST_F(Videos, WrongOrDoubtfulTimestampsAreRefused) {
  for (const auto& [text, cause] : {std::pair{"0\n1\n", "it holds 2 times, but"},
                                    {"0\n2\n1\n", "line 3: the time falls"},
                                    {"0\nnan\n1\n", "line 2"},
                                    {"0\n1\nx\n", "line 3"},
                                    {"0,0.0\n1,0.5\n2,1.0\n", "line 1 holds 2 numbers"},
                                    {"0,0\n1,2\n2,4\n", "decimal comma"},
                                    {"0,0\n1,200\n3,600\n", "decimal comma"},
                                    {"time (ms)\n0\n1\n2\n", "line 1"},
                                    {"Exam\ntimestampMs\n0\n1\n2\n", "line 2"},
                                    {"frame\n0\n1\n2\n", "does not name seconds"},
                                    {"# timestamp format v2\n0\n1\n2\n", "milliseconds"},
                                    {"frame,time_s\n0,0\n1,1\n3,2\n", "line 4: frame 3 follows frame 1"},
                                    {"frame,time_s\n0,n/a\n1,1\n2,2\n", "line 2"},
                                    {"0:00:00\n0:00:01\n0:00:02\n", "h:mm:ss"},
                                    {"0 ms\n1 ms\n2 ms\n", "line 1"},
                                    {"0\n1,250\n2,500\n", "thousands"}}) {
    EXPECT_NE(error_of_times(text).find(cause), std::string::npos) << error_of_times(text);
  }
  EXPECT_THROW(open_avi(six_frames().bytes(), {.frames_per_second = 0}), UsageError);
}

}  // namespace
}  // namespace tracta::testing

#include "base/core/outputs.hpp"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "base/core/checksum.hpp"
#include "base/core/input_watch.hpp"
#include "base/core/result_record.hpp"
#include "support/scratch.hpp"

namespace tracta {
namespace {

using testing::Scratch;

TEST(Outputs, AppearOnlyAtTheCommit) {
  const Scratch scratch;
  Outputs outputs(false);
  outputs.create(scratch / "deep/er/a").write("first");
  outputs.create(scratch / "b").write("second");
  EXPECT_FALSE(exists(scratch / "deep/er/a"));
  outputs.commit();
  EXPECT_EQ(scratch.read("deep/er/a"), "first");
  EXPECT_EQ(scratch.read("b"), "second");
  EXPECT_EQ(scratch.entries(), 2);
}

TEST(Outputs, LeaveNoTraceWithoutACommit) {
  const Scratch scratch;
  scratch.write("old", "kept");
  {
    Outputs outputs(true);
    outputs.create(scratch / "old").write("lost");
    outputs.create(scratch / "deep/er/new").write("lost");
  }
  EXPECT_EQ(scratch.read("old"), "kept");
  EXPECT_EQ(scratch.entries(), 1);
}

TEST(Outputs, KeepAFileThatAppearedMeanwhile) {
  const Scratch scratch;
  Outputs outputs(false);
  outputs.create(scratch / "a").write("ours");
  outputs.create(scratch / "b").write("ours");
  scratch.write("b", "theirs");
  EXPECT_THROW(outputs.commit(), Error);
  EXPECT_FALSE(exists(scratch / "a"));
  EXPECT_EQ(scratch.read("b"), "theirs");
}

TEST(Outputs, NeverReplaceAnInputUnderAnyName) {
  const Scratch scratch;
  const Path input = scratch.write("input", "data");
  create_symlink(input, scratch / "link");
  Outputs input_first(true);
  input_first.protect(scratch / "link");
  EXPECT_THROW(input_first.create(input), Error);
  Outputs output_first(true);
  output_first.create(scratch / "./input");
  EXPECT_THROW(output_first.protect(input), Error);
}

TEST(Outputs, RecordTheChecksumOfAFileThatWasPatchedAnywhere) {
  std::mt19937 random(1);
  const auto random_text = [&](std::size_t size) {
    std::string text(size, '\0');
    for (char& letter : text) letter = static_cast<char>(random());
    return text;
  };
  for (int round = 0; round < 40; ++round) {
    const Scratch scratch;
    Outputs outputs(false);
    outputs.claim_folder(scratch / "");
    OutputFile& file = outputs.create(scratch / "a");
    for (int step = 0; step < 4; ++step) {
      file.write(random_text(1 + random() % 300));
      const std::size_t offset = random() % file.size();
      const std::string patch = random_text(random() % (file.size() - offset + 1));
      file.write_at(offset, std::as_bytes(std::span(patch)));
    }
    outputs.commit();
    const std::string whole = scratch.read("a");
    EXPECT_EQ(read_record(scratch / kRecordFile)->files.at(0).crc32,
              crc32_of(std::as_bytes(std::span(whole))));
  }
}

TEST(Outputs, HoldAFolderAgainstTheSameProcessUntilTheCommit) {
  const Scratch scratch;
  Outputs first(true);
  first.claim_folder(scratch / "out");
  EXPECT_THROW(Outputs(true).claim_folder(scratch / "./out/"), Error);
  first.commit();
  EXPECT_NO_THROW(Outputs(true).claim_folder(scratch / "out"));
}

TEST(InputWatch, FailOnlyTheJobThatHadTheFileMappedWhenItChanged) {
  const Scratch scratch;
  const Path input = scratch.write("input", std::string(100'000, 'a'));
  const auto cut_short = [&] {
    const auto bytes = map_input(input);
    resize_file(input, 10);
    EXPECT_EQ(bytes.get()[99'999], std::byte{0});
    std::thread([] { EXPECT_NO_THROW(watch_inputs([] {})); }).join();
  };
  EXPECT_THROW(watch_inputs(cut_short), Error);
  const auto change_afterwards = [&] {
    map_input(input);
    resize_file(input, 5);
  };
  EXPECT_NO_THROW(watch_inputs(change_afterwards));
}

TEST(InputWatch, RefuseAFileThatHasChangedSinceItsHeaderWasRead) {
  const Scratch scratch;
  const Path input = scratch.write("input", "header and samples");
  const auto job = [&] {
    Outputs(false).protect(input);
    scratch.write("input", "another");
    map_input(input);
  };
  EXPECT_THROW(watch_inputs(job), Error);
}

}  // namespace
}  // namespace tracta

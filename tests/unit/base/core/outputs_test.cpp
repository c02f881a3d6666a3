#include "base/core/outputs.hpp"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace tracta

#include <gtest/gtest.h>

#include "io/fibre_file.hpp"
#include "support/scratch.hpp"

namespace tracta {
namespace {

TEST(FibreFiles, TckKeepsPointsAndShortFibres) {
  const testing::Scratch scratch;
  const FibreBatch written{{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, {0, 1, 1, 3}};
  Outputs outputs(false);
  const auto writer = make_fibre_writer(outputs.create(scratch / "a.tck"));
  writer->write(written);
  writer->finish();
  outputs.commit();

  const Execution execution;
  const auto reader = open_fibres(scratch / "a.tck", execution);
  FibreBatch batch;
  ASSERT_TRUE(reader->read(batch));
  EXPECT_EQ(batch.points, written.points);
  EXPECT_EQ(batch.offsets, written.offsets);
  EXPECT_FALSE(reader->read(batch));
}

}  // namespace
}  // namespace tracta

#include "base/device/scheduler.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "support/devices.hpp"

namespace tracta {
namespace {

/// Enough of a device to plan for.
std::shared_ptr<Device> paper_device(std::string name, std::uint64_t memory_bytes = 1 << 30) {
  return std::make_shared<Device>(DeviceInfo{.name = std::move(name),
                                             .memory_bytes = memory_bytes,
                                             .largest_buffer_bytes = memory_bytes / 16,
                                             .threads = 1000},
                                  nullptr, 0);
}

TEST(Crew, CoversEveryItemWithChunksThatFitTheSmallestDevice) {
  EXPECT_TRUE(rc::check([] {
    const auto memory = *rc::gen::inRange<std::uint64_t>(1 << 20, 1 << 28);
    const ChunkPlan plan{.items = *rc::gen::inRange<std::uint64_t>(0, 10'000'000),
                         .bytes_per_item = *rc::gen::inRange<std::size_t>(1, 10'000),
                         .lanes = *rc::gen::inRange(1U, 9U)};
    const Crew crew({.devices = {paper_device("a"), paper_device("b", memory)}}, plan);
    RC_ASSERT(crew.chunks() * crew.chunk_items() >= plan.items);
    RC_ASSERT(crew.chunks() * crew.chunk_items() < plan.items + crew.chunk_items());
    RC_ASSERT(crew.chunk_items() * plan.bytes_per_item <= std::min(memory / 16, memory / 4 / plan.lanes));
  }));
}

TEST(Crew, ReachesEveryMemberBeforeItGivesOneASecondLane) {
  const Placement placement{HostForm::simd, {paper_device("a"), paper_device("b")}};
  Crew crew(placement, {.items = 1'000'000, .lanes = 2});
  ASSERT_EQ(crew.lanes(), 5);
  EXPECT_EQ(crew.employ(1), placement.devices[1].get());
  EXPECT_EQ(crew.employ(2), nullptr);
  EXPECT_EQ(crew.names(), "b,cpu");
  EXPECT_EQ(crew.employ(3), placement.devices[0].get());
  EXPECT_EQ(crew.names(), "a,b,cpu");
}

TEST(Crew, KeepsToTheChunkSizeOfTheEnvironment) {
  const testing::ChunkLimit limit(7);
  const Crew crew({.devices = {paper_device("a")}}, {.items = 100});
  EXPECT_EQ(crew.chunk_items(), 7);
  EXPECT_EQ(crew.chunks(), 15);
}

TEST(Placement, ReadsTheWordsForTheHost) {
  for (const char* word : {"auto", "cpu", " CPU ", "cpu, cpu"}) {
    EXPECT_EQ(place_job({.device = word}).names(), std::vector<std::string>{"cpu"});
  }
  EXPECT_EQ(place_job({.device = "reference"}).host, HostForm::reference);
}

TEST(Placement, RefusesAWrongWordBeforeItLooksForDevices) {
  for (const char* word : {"", "gpu", "cuda:", "cuda:x", "cuda:-1", "cuda:0:1", "cpu:0", "cuda:99,",
                           "cuda:99,auto", "all,cpu", "reference,cpu", "opencl0"}) {
    EXPECT_THROW(place_job({.device = word}), UsageError) << word;
  }
  EXPECT_THROW(place_job({.device = "cuda:99"}), DeviceError);
}

}  // namespace
}  // namespace tracta

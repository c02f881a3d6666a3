#include "base/device/scheduler.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "base/device/selftest.hpp"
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

TEST(ChunkScheduler, CoversEveryItemWithChunksThatFitTheSmallestDevice) {
  EXPECT_TRUE(rc::check([] {
    const auto memory = *rc::gen::inRange<std::uint64_t>(1 << 20, 1 << 28);
    const ChunkPlan plan{.items = *rc::gen::inRange<std::uint64_t>(0, 10'000'000),
                         .bytes_per_item = *rc::gen::inRange<std::size_t>(1, 10'000),
                         .workers = *rc::gen::inRange(1U, 9U)};
    const ChunkScheduler scheduler({.devices = {paper_device("a"), paper_device("b", memory)}}, plan);
    RC_ASSERT(scheduler.chunks() * scheduler.chunk_items() >= plan.items);
    RC_ASSERT(scheduler.chunks() * scheduler.chunk_items() < plan.items + scheduler.chunk_items());
    RC_ASSERT(scheduler.chunk_items() * plan.bytes_per_item <=
              std::min(memory / 16, memory / 4 / plan.workers));
  }));
}

TEST(ChunkScheduler, ReachesEveryMemberBeforeItGivesOneASecondWorker) {
  const Placement placement{CpuBackend::simd, {paper_device("a"), paper_device("b")}};
  ChunkScheduler scheduler(placement, {.items = 1'000'000, .workers = 2});
  ASSERT_EQ(scheduler.workers(), 5);
  EXPECT_EQ(scheduler.device_for(1), placement.devices[1].get());
  EXPECT_EQ(scheduler.device_for(2), nullptr);
  EXPECT_EQ(scheduler.names(), "b,cpu");
  EXPECT_EQ(scheduler.device_for(3), placement.devices[0].get());
  EXPECT_EQ(scheduler.names(), "a,b,cpu");
}

TEST(ChunkScheduler, KeepsToTheChunkSizeOfTheEnvironment) {
  const testing::ChunkLimit limit(7);
  const ChunkScheduler scheduler({.devices = {paper_device("a")}}, {.items = 100});
  EXPECT_EQ(scheduler.chunk_items(), 7);
  EXPECT_EQ(scheduler.chunks(), 15);
}

TEST(ChunkScheduler, GivesADeviceThatIsTimedOneWorkerAndTheUsualChunks) {
  const Placement placement{.devices = {paper_device("a")}};
  for (const ChunkPlan& plan : {ChunkPlan{.items = 1'000'000}, ChunkPlan{.items = 90},
                                ChunkPlan{.items = 1'000'000, .bytes_per_item = 1 << 20, .workers = 8}}) {
    const std::size_t usual = ChunkScheduler(placement, plan).chunk_items();
    placement.devices.front()->measure([&] {
      const ChunkScheduler timed(placement, plan);
      EXPECT_EQ(timed.chunk_items(), usual);
      EXPECT_EQ(timed.workers(), 1);
    });
  }
}

TEST(Benchmarks, AnOutputAgreesOnlyWithinItsToleranceAndShareOfStrays) {
  const Benchmark benchmark{.tolerance = 0.5, .stray_share = 0.25};
  const BenchmarkOutput expected{1, 2, 3, 4};
  EXPECT_EQ(compare_outputs(benchmark, {1.5, 1.5, 3, 4}, expected).differing, 0);
  EXPECT_TRUE(compare_outputs(benchmark, {1, 2, 3, 5}, expected).holds);
  EXPECT_FALSE(compare_outputs(benchmark, {NAN, 2, 3, 5}, expected).holds);
  EXPECT_FALSE(compare_outputs(benchmark, {1, 2, 3}, expected).holds);
  EXPECT_FALSE(compare_outputs(benchmark, {}, {}).holds);
}

TEST(Placement, ReadsTheWordsForTheHost) {
  for (const char* word : {"auto", "cpu", " CPU ", "cpu, cpu"}) {
    EXPECT_EQ(place_job({.device = word}).names(), std::vector<std::string>{"cpu"});
  }
  EXPECT_EQ(place_job({.device = "reference"}).host, CpuBackend::reference);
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

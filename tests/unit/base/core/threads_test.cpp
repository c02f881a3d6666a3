#include "base/core/threads.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

namespace tracta {
namespace {

/// Sends the numbers below `items` through a pipeline whose `failing` stage throws at 40.
std::vector<int> pipe_numbers(unsigned workers, int items, int stop_after, std::string_view failing = "") {
  std::vector<int> slots(pipeline_slots(workers));
  std::vector<int> written;
  int next = 0;
  const auto pass = [&](std::string_view stage, std::size_t slot) {
    if (stage == failing && slots[slot] == 40) throw std::range_error("planted");
  };
  run_pipeline(workers, {.read =
                             [&](std::size_t slot) {
                               slots[slot] = next++;
                               pass("read", slot);
                               return slots[slot] < items;
                             },
                         .compute =
                             [&](std::size_t slot, unsigned) {
                               std::this_thread::sleep_for(std::chrono::microseconds(slots[slot] * 37 % 200));
                               pass("compute", slot);
                             },
                         .write =
                             [&](std::size_t slot) {
                               pass("write", slot);
                               written.push_back(slots[slot]);
                               return slots[slot] != stop_after;
                             }});
  return written;
}

std::vector<int> numbers_below(int end) {
  std::vector<int> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(Pipeline, WritesInTheOrderOfReadingAndStopsWhenTold) {
  for (const unsigned workers : {1, 2, 7}) {
    EXPECT_EQ(pipe_numbers(workers, 200, -1), numbers_below(200));
    EXPECT_EQ(pipe_numbers(workers, 200, 30), numbers_below(31));
    EXPECT_EQ(pipe_numbers(workers, 0, -1), numbers_below(0));
  }
}

TEST(Pipeline, PassesOnAFailureInAnyStage) {
  for (const char* stage : {"read", "compute", "write"}) {
    EXPECT_THROW(pipe_numbers(5, 200, -1, stage), std::range_error) << stage;
  }
}

TEST(ParallelFor, VisitsEachItemOnceAndPassesOnAFailure) {
  std::vector<std::atomic<int>> visits(1000);
  parallel_for(4, visits.size(), [&](std::size_t item, unsigned) { ++visits[item]; });
  for (const auto& count : visits) EXPECT_EQ(count, 1);
  EXPECT_THROW(parallel_for(4, 100, [](std::size_t, unsigned) { throw std::range_error("planted"); }),
               std::range_error);
}

TEST(Team, DoesEveryItemOnceInEachLoopAndOutlivesAFailure) {
  for (const unsigned workers : {1U, 4U}) {
    Team team(workers);
    for (std::size_t items = 0; items < 200; ++items) {
      std::vector<int> done(items);
      std::vector<std::size_t> by_worker(workers);
      team.for_each(items, [&](std::size_t item, unsigned worker) {
        ++done[item];
        ++by_worker.at(worker);
      });
      ASSERT_EQ(done, std::vector(items, 1));
      ASSERT_EQ(std::accumulate(by_worker.begin(), by_worker.end(), std::size_t{0}), items);
      if (items % 50 != 9) continue;
      EXPECT_THROW(team.for_each(items, [](std::size_t, unsigned) { throw std::range_error("planted"); }),
                   std::range_error);
      // Long enough for the threads to go to sleep.
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

}  // namespace
}  // namespace tracta

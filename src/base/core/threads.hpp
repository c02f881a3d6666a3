// The only way to threads. Each function returns once all its work is done, with the caller's thread
// as worker 0, and throws the first exception that any worker threw.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "tracta/execution.hpp"

namespace tracta {

/// `execution.threads`, or the cores that the process may use; fewer where `ulimit -v` leaves no room.
unsigned thread_count(const Execution& execution);

/// Runs `work` on that many threads. Any that gets no thread runs before worker 0, so only 0 may wait.
void run_workers(unsigned workers, const std::function<void(unsigned worker)>& work);

/// Runs `work` for every item below `items`. Each worker takes the next item when it is free.
void parallel_for(unsigned workers, std::size_t items,
                  const std::function<void(std::size_t item, unsigned worker)>& work);

/// As `parallel_for`, but its threads stay between the calls, for work of hundreds of loops that each take a
/// millisecond. For one caller at a time.
class Team {
 public:
  explicit Team(unsigned workers);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  void for_each(std::size_t items, const std::function<void(std::size_t item, unsigned worker)>& work);

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// A stream of batches that overlaps reading, computing and writing, and keeps their order.
/// The caller owns `pipeline_slots(workers)` batches, and each stage is told which one to use.
struct Pipeline {
  /// One at a time, in order. Returns false once there is nothing more.
  std::function<bool(std::size_t slot)> read;
  /// Many at a time.
  std::function<void(std::size_t slot, unsigned worker)> compute;
  /// One at a time, in the order of `read`. Returns false to end the stream early.
  std::function<bool(std::size_t slot)> write;
};

inline std::size_t pipeline_slots(unsigned workers) { return workers <= 1 ? 1 : std::size_t{2} * workers; }

void run_pipeline(unsigned workers, const Pipeline& pipeline);

}  // namespace tracta

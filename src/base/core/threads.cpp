#include "base/core/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/core/address_space.hpp"

namespace tracta {
namespace {

/// Batch number n lives in slot n modulo the number of slots, from its reading to its writing.
class PipelineRun {
 public:
  PipelineRun(const Pipeline& pipeline, std::size_t slots) : pipeline_(pipeline), computed_(slots) {}

  void work(unsigned worker) {
    try {
      while (const std::optional<std::size_t> slot = read_next()) {
        pipeline_.compute(*slot, worker);
        write_ready(*slot);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      stopped_ = true;
      slot_freed_.notify_one();
      throw;
    }
  }

 private:
  std::optional<std::size_t> read_next() {
    const std::scoped_lock reading(read_mutex_);
    if (exhausted_) return std::nullopt;
    {
      std::unique_lock lock(mutex_);
      slot_freed_.wait(lock, [&] { return stopped_ || read_ < written_ + computed_.size(); });
      if (stopped_) return std::nullopt;
    }
    const std::size_t slot = read_ % computed_.size();
    exhausted_ = true;  // Stays so if reading throws.
    if (!pipeline_.read(slot)) return std::nullopt;
    exhausted_ = false;
    ++read_;
    return slot;
  }

  /// Whoever finds the next batch computed and no one writing becomes the writer.
  void write_ready(std::size_t computed_slot) {
    std::unique_lock lock(mutex_);
    computed_[computed_slot] = true;
    if (writing_) return;
    writing_ = true;
    while (!stopped_ && computed_[written_ % computed_.size()]) {
      const std::size_t slot = written_ % computed_.size();
      lock.unlock();
      const bool go_on = pipeline_.write(slot);
      lock.lock();
      computed_[slot] = false;
      ++written_;
      stopped_ |= !go_on;
      slot_freed_.notify_one();
    }
    writing_ = false;
  }

  const Pipeline& pipeline_;

  std::mutex read_mutex_;
  std::size_t read_ = 0;
  bool exhausted_ = false;

  std::mutex mutex_;
  /// Only the holder of `read_mutex_` waits for it. Other idle workers sleep on that mutex.
  std::condition_variable slot_freed_;
  std::vector<bool> computed_;
  std::size_t written_ = 0;
  bool writing_ = false;
  bool stopped_ = false;
};

unsigned allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace

unsigned thread_count(const Execution& execution) {
  return std::min(execution.threads > 0 ? execution.threads : allowed_cores(),
                  threads_within_address_space());
}

void run_workers(unsigned workers, const std::function<void(unsigned)>& work) {
  std::exception_ptr first_failure;
  std::mutex failure_mutex;
  const auto guarded = [&](unsigned worker) {
    try {
      work(worker);
    } catch (...) {
      const std::scoped_lock lock(failure_mutex);
      if (!first_failure) first_failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    unsigned worker = 1;
    try {
      for (; worker < workers; ++worker) threads.emplace_back(guarded, worker);
    } catch (const std::exception&) {
      // The system allows no more threads, or has no memory for them.
      for (; worker < workers; ++worker) guarded(worker);
    }
    guarded(0);
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

void parallel_for(unsigned workers, std::size_t items,
                  const std::function<void(std::size_t, unsigned)>& work) {
  std::atomic<std::size_t> next = 0;
  run_workers(static_cast<unsigned>(std::min<std::size_t>(workers, items)), [&](unsigned worker) {
    try {
      for (std::size_t item = next++; item < items; item = next++) work(item, worker);
    } catch (...) {
      next = items;
      throw;
    }
  });
}

void run_pipeline(unsigned workers, const Pipeline& pipeline) {
  PipelineRun run(pipeline, pipeline_slots(workers));
  run_workers(workers, [&](unsigned worker) { run.work(worker); });
}

}  // namespace tracta

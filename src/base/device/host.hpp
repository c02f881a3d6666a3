// Where a computation that has no kernel runs.
#pragma once

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/device/placement.hpp"

namespace tracta {

struct Host {
  /// Throws as `place_job` does. `execution` must outlive it.
  explicit Host(const Execution& job)
      : execution(job), backend(place_job(job).host.value_or(CpuBackend::simd)), threads(thread_count(job)) {}

  /// As `parallel_for`, and heeds a cancellation.
  void for_each(std::size_t items, const std::function<void(std::size_t item, unsigned worker)>& work) const {
    parallel_for(threads, items, [&](std::size_t item, unsigned worker) {
      throw_if_cancelled(execution);
      work(item, worker);
    });
  }

  /// For the work within one item of `for_each`.
  Host alone() const {
    Host one = *this;
    one.threads = 1;
    return one;
  }

  const Execution& execution;
  CpuBackend backend;
  unsigned threads;
};

}  // namespace tracta

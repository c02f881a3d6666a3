// Where a computation that has no kernel runs.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/device/placement.hpp"

namespace tracta {

class Host {
 public:
  /// Throws as `place_job` does. `job` must outlive it.
  explicit Host(const Execution& job)
      : Host(job, place_job(job).host.value_or(CpuBackend::simd), thread_count(job)) {}

  /// As `parallel_for`, and heeds a cancellation. Within an item, use `alone`.
  void for_each(std::size_t items, const std::function<void(std::size_t item, unsigned worker)>& work) const {
    team_->for_each(items, [&](std::size_t item, unsigned worker) {
      throw_if_cancelled(execution);
      work(item, worker);
    });
  }

  Host alone() const { return {execution, backend, 1}; }

  const Execution& execution;
  const CpuBackend backend;
  const unsigned threads;

 private:
  Host(const Execution& job, CpuBackend way, unsigned workers)
      : execution(job), backend(way), threads(workers), team_(std::make_unique<Team>(workers)) {}

  std::unique_ptr<Team> team_;
};

}  // namespace tracta

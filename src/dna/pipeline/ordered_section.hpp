#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>

namespace tracta::dna {

/// Lets the batches of a pipeline do something in their order, in the midst of computing.
class OrderedSection {
 public:
  /// Returns once all earlier batches have passed. If one has failed, throws what it threw.
  void wait_for(std::uint64_t batch) {
    std::unique_lock lock(mutex_);
    std::condition_variable turn;
    const auto entry = waiting_.emplace(batch, &turn);
    turn.wait(lock, [&] { return failure_ || passed_ == batch; });
    waiting_.erase(entry);
    if (failure_) std::rethrow_exception(failure_);
  }

  void pass_on() {
    const std::scoped_lock lock(mutex_);
    for (auto [next, end] = waiting_.equal_range(++passed_); next != end; ++next) next->second->notify_one();
  }

  /// Call it while handling an exception.
  void fail() {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    for (const auto& [batch, turn] : waiting_) turn->notify_one();
  }

 private:
  std::mutex mutex_;
  /// By batch, so that a turn wakes only its own thread.
  std::multimap<std::uint64_t, std::condition_variable*> waiting_;
  std::uint64_t passed_ = 0;
  std::exception_ptr failure_;
};

}  // namespace tracta::dna

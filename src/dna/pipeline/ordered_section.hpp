#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>

namespace tracta::dna {

/// Lets the batches of a pipeline do something in their order, in the midst of computing.
class OrderedSection {
 public:
  /// Returns once all earlier batches have passed. If one has failed, throws what it threw.
  void wait_for(std::uint64_t batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || passed_ == batch; });
    if (failure_) std::rethrow_exception(failure_);
  }

  void pass_on() {
    const std::scoped_lock lock(mutex_);
    ++passed_;
    changed_.notify_all();
  }

  /// Call it while handling an exception.
  void fail() {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t passed_ = 0;
  std::exception_ptr failure_;
};

}  // namespace tracta::dna

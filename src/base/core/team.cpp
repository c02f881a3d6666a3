#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/core/threads.hpp"

namespace tracta {
namespace {

/// Waking a core that sleeps takes longer than most gaps between two loops do.
template <class Value>
void wait_for_change(const std::atomic<Value>& value, Value old) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (value == old && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

class Team::State {
 public:
  explicit State(unsigned workers) : workers_(workers) {}
  ~State() {
    work_ = nullptr;
    ++round_;
    round_.notify_all();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void run(std::size_t items, const std::function<void(std::size_t, unsigned)>& work) {
    work_ = &work;
    items_ = items;
    next_ = 0;
    if (items > 1) {
      start_threads();
      busy_ = static_cast<unsigned>(threads_.size());
      ++round_;
      round_.notify_all();
    }
    take_items(0);
    for (unsigned busy = busy_; busy != 0; busy = busy_) wait_for_change(busy_, busy);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void start_threads() {
    try {
      for (auto worker = static_cast<unsigned>(threads_.size()) + 1; worker < workers_; ++worker)
        threads_.emplace_back([this, worker, round = round_.load()] { serve(worker, round); });
    } catch (const std::exception&) {
      // The system allows no more threads, or has no memory for them.
      workers_ = 0;
    }
  }

  void serve(unsigned worker, unsigned round) {
    for (;; ++round) {
      wait_for_change(round_, round);
      if (work_ == nullptr) return;
      take_items(worker);
      --busy_;
      busy_.notify_one();
    }
  }

  void take_items(unsigned worker) {
    try {
      for (std::size_t item = next_++; item < items_; item = next_++) (*work_)(item, worker);
    } catch (...) {
      next_ = items_;
      const std::scoped_lock lock(failure_mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  unsigned workers_;
  const std::function<void(std::size_t, unsigned)>* work_ = nullptr;
  std::size_t items_ = 0;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<unsigned> round_ = 0;
  std::atomic<unsigned> busy_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  /// Last, so that they are joined before the rest goes.
  std::vector<std::jthread> threads_;
};

Team::Team(unsigned workers) : state_(std::make_unique<State>(workers)) {}

Team::~Team() = default;

void Team::for_each(std::size_t items, const std::function<void(std::size_t, unsigned)>& work) {
  state_->run(items, work);
}

}  // namespace tracta

#include "base/core/progress.hpp"

#include "tracta/error.hpp"

namespace tracta {

void throw_if_cancelled(const Execution& execution) {
  if (execution.cancel != nullptr && execution.cancel->load(std::memory_order_relaxed)) throw Cancelled();
}

Execution without_progress(Execution execution) {
  execution.on_progress = nullptr;
  return execution;
}

void warn(const Execution& execution, std::string_view message) {
  if (execution.on_warning) execution.on_warning(message);
}

Progress::Progress(const Execution& execution, std::string_view stage, std::uint64_t total)
    : execution_(execution), stage_(stage), total_(total) {
  advance(0);
}

void Progress::advance(std::uint64_t amount) {
  throw_if_cancelled(execution_);
  if (!execution_.on_progress) return;
  const std::scoped_lock lock(mutex_);
  done_ += amount;
  execution_.on_progress(stage_, done_, total_);
}

}  // namespace tracta

#include "mri/pipeline/recorded_job.hpp"

#include <algorithm>

#include "base/core/progress.hpp"

namespace tracta::mri {

RecordedJob::RecordedJob(const std::string& command, bool replace_existing, const Execution& execution,
                         std::vector<std::string> earlier_warnings)
    : outputs_(replace_existing),
      made_{.command = command, .warnings = std::move(earlier_warnings)},
      job_{execution, &outputs_} {
  outputs_.set_command(command);
  job_.execution.on_warning = [this, execution](std::string_view message) {
    const std::scoped_lock lock(warnings_mutex_);
    if (std::ranges::count(made_.warnings, message) > 0) return;
    made_.warnings.emplace_back(message);
    warn(execution, message);
  };
  job_.run_stage = [this](std::string_view stage, const std::function<void()>& part) {
    const Stopwatch stopwatch;
    part();
    auto& stages = made_.stage_seconds;
    const auto known = std::ranges::find(stages, stage, &std::pair<std::string, double>::first);
    (known != stages.end() ? *known : stages.emplace_back(stage, 0)).second += stopwatch.seconds();
  };
}

void RecordedJob::commit() {
  throw_if_cancelled(job_.execution);
  outputs_.commit(job_.execution);
}

}  // namespace tracta::mri

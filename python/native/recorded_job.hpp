// A job from Python that may write a folder of results, and whose report says how it was made.
#pragma once

#include <vector>

#include "base/core/progress.hpp"
#include "mri/pipeline/job.hpp"
#include "mri/report/scan_report.hpp"
#include "python/native/jobs.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {

struct Recording {
  /// The call, as the record and the report show it.
  Path call;
  /// The files behind the caller's images.
  std::vector<Path> inputs;
  bool force = false;
};

/// `work` takes the job and a function that gives its provenance so far. The outputs are committed once it
/// returns.
template <class Work>
auto result_of_recorded_job(const Recording& recording, std::vector<std::string> warnings,
                            const Execution& settings, const Work& work) {
  mri::Provenance made{.command = recording.call, .warnings = std::move(warnings)};
  Outputs outputs(recording.force);
  outputs.set_command(recording.call);
  return result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{noting_warnings(execution, made.warnings), &outputs};
    for (const Path& input : recording.inputs) job.protect(input);
    job.run_stage = [&](std::string_view stage, const std::function<void()>& part) {
      const Stopwatch stopwatch;
      part();
      auto& stages = made.stage_seconds;
      const auto known = std::ranges::find(stages, stage, &std::pair<std::string, double>::first);
      (known != stages.end() ? *known : stages.emplace_back(stage, 0)).second += stopwatch.seconds();
    };
    auto result = work(job, [&] { return made; });
    throw_if_cancelled(execution);
    outputs.commit(execution);
    return result;
  });
}

inline nb::str json_text(const mri::Summary& summary) {
  return python_text(summary.figures.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace tracta::python

// A job from Python that may write a folder of results, and whose report says how it was made.
#pragma once

#include <vector>

#include "base/core/progress.hpp"
#include "mri/pipeline/recorded_job.hpp"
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
  return result_of_job(settings, [&](const Execution& execution) {
    mri::RecordedJob recorded(recording.call, recording.force, execution, std::move(warnings));
    for (const Path& input : recording.inputs) recorded.job().protect(input);
    auto result = work(recorded.job(), recorded.provenance());
    recorded.commit();
    return result;
  });
}

inline nb::str json_text(const mri::Summary& summary) {
  return python_text(summary.figures.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace tracta::python

// A job that keeps its own outputs, times and warnings, where no front end does that for it.
#pragma once

#include <mutex>

#include "mri/pipeline/job.hpp"
#include "mri/report/scan_report.hpp"

namespace tracta::mri {

class RecordedJob {
 public:
  /// `command` is as in Outputs::set_command. Warnings reach `execution` too, each once.
  RecordedJob(const std::string& command, bool replace_existing, const Execution& execution,
              std::vector<std::string> earlier_warnings = {});
  RecordedJob(const RecordedJob&) = delete;
  RecordedJob& operator=(const RecordedJob&) = delete;

  Job& job() { return job_; }
  /// So far.
  std::function<Provenance()> provenance() const {
    return [this] { return made_; };
  }
  void commit();

 private:
  Outputs outputs_;
  Provenance made_;
  std::mutex warnings_mutex_;
  Job job_;
};

}  // namespace tracta::mri

// run.json, by which a later run tells whether a scan's results are still current.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "base/core/outputs.hpp"

namespace tracta::mri {

struct RunStamp {
  nlohmann::json settings;
  /// Null for a scan that is of no dataset.
  nlohmann::json sources;
};

/// The dataset's name and the files' bytes, as checksums. A file's time is no guide, since copies get a new
/// one.
nlohmann::json describe_sources(const Path& dataset, std::span<const Path> files, const Execution& execution);
/// Whether both are of datasets with one name, or have a file's bytes in common.
bool are_of_one_study(const nlohmann::json& sources, const nlohmann::json& others);
/// Whether both have the same settings and files. `stamp` is of a dataset.
bool is_same_work(const RunStamp& earlier, const RunStamp& stamp);

void write_run_stamp(Outputs& outputs, const Path& folder, const RunStamp& stamp);
/// Empty where there is none that can be read.
std::optional<RunStamp> read_run_stamp(const Path& folder);

}  // namespace tracta::mri

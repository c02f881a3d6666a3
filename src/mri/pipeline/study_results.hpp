// What a folder of results holds from earlier runs on a dataset.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "mri/pipeline/study_scan.hpp"

namespace tracta::mri {

/// A rerun replaces what has changed without being forced to, so it must be sure that the results are its
/// own. `scans` are those of the layout that are to run.
void refuse_foreign_results(const StudyLayout& layout, std::span<const StudyScan> scans,
                            const StudyContext& study, const Execution& execution);

/// A series that joins or leaves a session may move its scans to other folders. This marks the folders that
/// they have left, so that no cohort counts a scan twice. `scans` are those of whole subjects.
void mark_superseded_results(std::span<const StudyScan> scans, const Path& results);

/// The folders below `results` of scans that the dataset no longer has.
std::vector<std::string> results_without_scans(const StudyLayout& layout, const Path& results);

}  // namespace tracta::mri

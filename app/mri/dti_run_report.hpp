#pragma once

#include "app/cli/session.hpp"
#include "mri/report/scan_report.hpp"

namespace tracta::app {

/// Call it last, so that it holds every warning and time. It adds its verdict to the summary too.
void write_report(Session& session, OutputFile& file, const Path& scan, const mri::ScanStudy& study);

}  // namespace tracta::app

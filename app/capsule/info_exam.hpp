// What `tracta info` tells of a capsule exam's results.
#pragma once

#include "app/cli/info_table.hpp"

namespace tracta::app {

/// An exam's or a shard's folder, one of its JSON files, or a table with the columns d1 to d4.
bool holds_exam_scores(const Path& path);

void describe_exam_scores(Session& session, InfoTable& info, const Path& path);

}  // namespace tracta::app

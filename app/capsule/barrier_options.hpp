// What the commands that place an exam's barriers share.
#pragma once

#include "app/cli/session.hpp"
#include "capsule/io/exam.hpp"

namespace tracta::app {

/// The options --range and --set.
Parameters barrier_parameters();

/// Throws UsageError for those that no exam could meet.
BarrierOptions barrier_options_of(const Arguments& arguments);

/// Adds the barriers and the transit times to the plain summary, and what segments.json holds to `--json`.
/// Gives the warnings that the report shows.
void tell_of_segments(Session& session, const capsule::Exam& exam, const Segments& segments);

}  // namespace tracta::app

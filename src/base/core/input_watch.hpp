// Inputs that change while a job uses them. A mapping above all shows whatever is later written into its
// file, and loses the pages that are cut off it, so a job must ask before it gives a result.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>

#include "base/core/failure.hpp"

namespace tracta {

/// Runs a job. Throws Error, in place of whatever the job throws, if a file changed while the job had it
/// open. A page that is lost reads as zeros instead of ending the process, and raises `stop`, if given.
void watch_inputs(const std::function<void()>& job, std::atomic<bool>* stop = nullptr);

/// Throws that Error now, for a job that is about to give its result. Does nothing outside such a job.
void check_watched_inputs();

/// Tells the job how an input was when it first saw it, and perhaps read its header. It is mapped only so.
void note_input(const Path& path, const struct stat& status);

/// A whole regular file, read-only, for as long as a copy of the pointer lives.
std::shared_ptr<const std::byte> map_input(const Path& path);

/// Has an open file watched for as long as the result lives. Drop that before the descriptor is closed.
std::shared_ptr<const void> watch_open_input(const Path& path, int descriptor);

/// For a mapping that outlives the job that made it: whether the file with this status has changed under it.
bool has_mapped_input_changed(const struct stat& status);

}  // namespace tracta

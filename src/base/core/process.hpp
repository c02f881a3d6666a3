// Running other programs, without a shell.
#pragma once

#include <string>
#include <vector>

#include "base/core/failure.hpp"
#include "tracta/execution.hpp"

namespace tracta {

struct ProgramEnd {
  /// Why it could not be started, as an `errno`, or 0.
  int start_error = 0;
  int status = 0;
  /// The signal that ended it, or 0.
  int signal = 0;
};

/// The first word is the program, which the PATH finds unless it has a slash. Its standard output goes to the
/// new file `log`, and its standard error nowhere. Once the job is cancelled, it kills the program and all
/// that this has started, and throws Cancelled.
ProgramEnd run_program(std::vector<std::string> words, const Path& log, const Execution& execution);

}  // namespace tracta

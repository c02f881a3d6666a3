// How a call from Python runs: without the GIL, and open to Ctrl-C.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <optional>
#include <string_view>
#include <type_traits>

#include "tracta/execution.hpp"

namespace tracta::python {

namespace nb = nanobind;

/// Adds the exceptions, the warning and the class `Execution`.
void bind_jobs(nb::module_& module);

/// `work` runs on a thread of its own, and must touch no Python object. Meanwhile the caller's thread runs
/// Python's signal handlers, and cancels the job if one raises. The job's warnings become Python's, and
/// it fails if a file changes while it has it open.
void run_job(const Execution& settings, const std::function<void(const Execution&)>& work);

/// The same for work that has a result.
template <class Work>
auto result_of_job(const Execution& settings, const Work& work) {
  std::optional<std::invoke_result_t<Work, const Execution&>> result;
  run_job(settings, [&](const Execution& execution) { result.emplace(work(execution)); });
  return std::move(*result);
}

/// Bytes that are not UTF-8 are kept, as Python keeps them in file names.
nb::str python_text(std::string_view text);

}  // namespace tracta::python

#include "python/native/jobs.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>
#include <vector>

#include "base/core/input_watch.hpp"
#include "base/core/threads.hpp"
#include "base/device/placement.hpp"
#include "tracta/error.hpp"

namespace tracta::python {
namespace {

constexpr std::chrono::milliseconds kBetweenSignalChecks{50};

nb::object public_class(const char* name) { return nb::module_::import_("tracta._errors").attr(name); }

bool handles_signals() {
  const nb::module_ threading = nb::module_::import_("threading");
  return threading.attr("current_thread")().is(threading.attr("main_thread")());
}

/// A message may name a file, and must be printable whatever that is called.
nb::str printable(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

void translate_error(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const UsageError& error) {
    PyErr_SetObject(public_class("UsageError").ptr(), printable(error.what()).ptr());
  } catch (const Error& error) {
    PyErr_SetObject(public_class("Error").ptr(), printable(error.what()).ptr());
  }
}

}  // namespace

void bind_jobs(nb::module_& module) {
  nb::register_exception_translator(translate_error);
  nb::class_<Execution>(module, "Execution")
      .def("__init__", [](Execution* self, const std::string& device, unsigned threads) {
        const Execution settings{.device = device, .threads = threads};
        // Refuses a wrong word or an unusable device before any input is read.
        run_job(settings, [](const Execution& execution) { place_job(execution); });
        new (self) Execution(settings);
      });
}

void run_job(const Execution& settings, const std::function<void(const Execution&)>& work) {
  std::atomic<bool> interrupted = false;
  std::vector<std::string> warnings;
  Execution execution = settings;
  execution.cancel = &interrupted;
  std::mutex warnings_mutex;
  execution.on_warning = [&](std::string_view message) {
    const std::scoped_lock lock(warnings_mutex);
    if (std::ranges::count(warnings, message) == 0) warnings.emplace_back(message);
  };

  std::packaged_task<void(const Execution&)> task(
      [&](const Execution& of_job) { watch_inputs([&] { work(of_job); }); });
  std::future<void> outcome = task.get_future();
  if (handles_signals()) {
    const nb::gil_scoped_release release;
    run_workers(2, [&](unsigned worker) {
      if (worker == 1) return task(execution);
      while (!interrupted && outcome.wait_for(kBetweenSignalChecks) == std::future_status::timeout) {
        const nb::gil_scoped_acquire acquire;
        interrupted = PyErr_CheckSignals() != 0;
      }
    });
  } else {
    const nb::gil_scoped_release release;
    task(execution);
    // Python ends a daemon thread that asks for the GIL during its exit, by an unwinding that would abort
    // here.
    while (Py_IsInitialized() == 0) std::this_thread::sleep_for(std::chrono::hours(1));
  }
  if (interrupted) throw nb::python_error();
  for (const std::string& message : warnings) public_class("warn")(printable(message));
  outcome.get();
}

nb::str python_text(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

}  // namespace tracta::python

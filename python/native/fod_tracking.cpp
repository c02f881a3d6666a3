#include <nanobind/stl/string.h>

#include "mri/pipeline/track_step.hpp"
#include "mri/tracking/options.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {
namespace {

mri::FibreTracker make_fod_tracker(const Volume& fods, const GivenRegion& mask, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return mri::FibreTracker(mri::load_fods(mri::note_image(fods.header, job), mask.source, job), job);
  });
}

}  // namespace

void bind_fod_tracking(nb::module_& module) {
  module.attr("fod_track_help") = help_of(mri::fod_track_option_table());
  module.def("fod_tracker", make_fod_tracker);
}

}  // namespace tracta::python

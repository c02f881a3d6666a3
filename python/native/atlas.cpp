#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "mri/atlas_io/upstream_atlas.hpp"
#include "mri/pipeline/atlas_install.hpp"
#include "python/native/module.hpp"
#include "python/native/recorded_job.hpp"

namespace tracta::python {
namespace {

/// Returns the summary.
nb::str install_atlas(const std::optional<Path>& folder, const std::optional<Path>& source, bool force,
                      const Execution& settings) {
  return json_text(result_of_recorded_job(
      {"tracta.atlas.install()", {}, force}, {}, settings, [&](mri::Job& job, const auto&) {
        return mri::AtlasInstall(folder, source ? std::optional(source->string()) : std::nullopt, job).run();
      }));
}

}  // namespace

void bind_atlas(nb::module_& module) {
  module.def("atlas_terms", mri::upstream_terms);
  module.def("install_atlas", install_atlas, nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace tracta::python

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "mri/kurtosis/options.hpp"
#include "mri/pipeline/kurtosis_step.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"
#include "python/native/recorded_job.hpp"

namespace tracta::python {
namespace {

/// The maps by name, and the summary.
nb::tuple kurtosis_maps(const Volume& scan, const GivenGradients& gradients, const GivenRegion& mask,
                        const OptionTexts& options, bool fix_gradients, const Execution& settings) {
  const mri::KurtosisSettings fit{options_of(mri::kurtosis_option_table(), options), mask.source,
                                  fix_gradients ? mri::TableCheck::mend : mri::TableCheck::skip};
  const mri::KurtosisStep step = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return mri::fit_kurtosis_scan(mri::note_image(scan.header, job), gradients.source(scan.header, execution),
                                  fit, job);
  });
  nb::dict maps;
  for (const auto& [name, map] : mri::kKurtosisMaps) maps[python_text(name)] = array_of(step.fit.*map);
  return nb::make_tuple(maps, json_text(step.summary));
}

}  // namespace

void bind_kurtosis(nb::module_& module) { module.def("kurtosis", kurtosis_maps); }

}  // namespace tracta::python

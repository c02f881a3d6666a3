#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "mri/fod/requirements.hpp"
#include "mri/pipeline/fod_files.hpp"
#include "mri/pipeline/fod_input.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"
#include "python/native/recorded_job.hpp"

namespace tracta::python {
namespace {

/// The images by name, and the summary, which holds the responses.
nb::tuple fod_maps(const Volume& scan, const GivenGradients& gradients, const GivenRegion& mask,
                   const OptionTexts& options, const std::vector<Path>& response_files,
                   const std::vector<Response>& responses, const std::optional<Path>& directions_file,
                   const std::vector<Vec3>& directions, const std::optional<std::string>& maps,
                   bool fix_gradients, const Execution& settings) {
  const mri::FodChoice choice(maps, "maps");
  mri::FodSettings fit{options_of(mri::fod_option_table(), options), response_files, directions_file,
                       mask.source, fix_gradients ? mri::TableCheck::mend : mri::TableCheck::skip};
  fit.options.responses = responses;
  fit.options.directions = directions;
  const auto [images, summary] = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    mri::FodStep step =
        mri::find_responses(mri::load_fod_job(mri::note_image(scan.header, job),
                                              gradients.source(scan.header, execution), fit, job),
                            fit, job);
    if (choice.needs_fods()) mri::deconvolve(step, job);
    return std::pair(choice.images(step, job), step.summary);
  });
  nb::dict arrays;
  for (const auto& [name, image] : images)
    arrays[python_text(name)] = name == "mask" ? array_of(image, nb::dtype<bool>()) : array_of(image);
  return nb::make_tuple(arrays, json_text(summary));
}

NewArray peaks_of_fods(const Volume& fods, const Execution& settings) {
  return array_of(result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return fod_peaks(mri::load_fods(mri::note_image(fods.header, job), {"auto"}, job).fod, execution);
  }));
}

}  // namespace

void bind_fod(nb::module_& module) {
  module.def("fod_maps", fod_maps, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("fod_peaks", peaks_of_fods);
}

}  // namespace tracta::python

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <tuple>
#include <vector>

#include "base/core/progress.hpp"
#include "mri/pipeline/clean_pipeline.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_formats.hpp"
#include "python/native/given_scan.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"
#include "python/native/recorded_job.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {
namespace {

/// The samples, b-values, FSL's vectors, phase encodings, slice axis, whether it is interpolated, and
/// sidecar.
nb::tuple arrays_of(const mri::Scan& scan) {
  const Mat3 to_fsl = inverse(mri::fsl_frame(scan.image.grid));
  std::vector<double> b_values;
  std::vector<Vec3> vectors;
  for (const Gradient& gradient : scan.table.gradients) {
    b_values.push_back(gradient.b);
    vectors.push_back(normalised(to_fsl * gradient.direction));
  }
  const Acquisition& acquisition = scan.acquisition;
  std::vector<std::tuple<std::size_t, int, double>> encodings;
  encodings.reserve(acquisition.phase_encodings.size());
  for (const auto& [axis, sign, readout] : acquisition.phase_encodings)
    encodings.emplace_back(axis, sign, readout);
  return nb::make_tuple(array_of(scan.image), b_values, vectors, encodings, acquisition.slice_axis,
                        acquisition.is_interpolated,
                        mri::with_acquisition(scan.sidecar, acquisition, scan.image.grid).dump());
}

nb::tuple scan_arrays(const Volume& volume, const GivenGradients& gradients, const Execution& settings) {
  const mri::Scan scan = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    mri::Scan loaded = load_given_scan(volume, gradients, job);
    // Always a copy, since a file's own samples are mapped read-only.
    const mri::FloatImage floats(loaded.image.grid, loaded.image.volumes);
    mri::read_samples(loaded.image, 0, floats.values);
    loaded.image = floats.image;
    return loaded;
  });
  return arrays_of(scan);
}

std::vector<Path> convert_scan(const Volume& volume, const GivenGradients& gradients, const Path& output,
                               bool force, const std::vector<Path>& inputs, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    Outputs outputs(force);
    mri::Job job{execution, &outputs};
    for (const Path& input : inputs) job.protect(input);
    mri::ScanFiles files(outputs, output, mri::SideFiles::for_nifti);
    files.write(load_given_scan(volume, gradients, job), job);
    throw_if_cancelled(execution);
    outputs.commit(execution);
    return outputs.destinations();
  });
}

void init_given_scan(GivenScan* self, const Volume& volume, const std::optional<GivenGradients>& gradients,
                     const std::optional<GivenAcquisition>& acquisition) {
  new (self) GivenScan{volume, gradients, acquisition};
}

/// The scan as `arrays_of` gives it, the images by name, motion.csv, the report, quality.json and the
/// summary.
nb::tuple clean_scan(const GivenScan& given, const std::optional<Path>& reverse_path,
                     const std::optional<GivenScan>& reverse, const GivenRegion& mask,
                     const OptionTexts& options, const std::optional<Path>& folder, bool force,
                     const std::vector<Path>& inputs, const Path& call, const Execution& settings) {
  mri::CleanSettings chosen = acquisition_settings_of(options, mask.source);
  chosen.steps = mri::StepChoice(text_of(options, "only"), text_of(options, "skip"));
  const std::vector<std::string> suffixes = mri::image_suffixes();
  const std::string& suffix = suffixes.at(choice_of<std::size_t>("format", options.at("format"), suffixes));
  const mri::CleanResult result = result_of_recorded_job(
      {call, inputs, force}, given.volume.warnings, settings, [&](mri::Job& job, const auto& provenance) {
        mri::CleanPipeline pipeline(chosen, folder, suffix, job);
        mri::SeriesPair pair = load_given_pair(given, reverse_path, reverse, job);
        return pipeline.run(std::move(pair.scan), std::move(pair.reversed), provenance);
      });
  const mri::Cleaned& cleaned = result.cleaned;
  nb::dict images;
  if (cleaned.noise) images["noise"] = array_of(*cleaned.noise);
  if (cleaned.field_hz) images["field_hz"] = array_of(*cleaned.field_hz);
  if (cleaned.bias) images["bias"] = array_of(*cleaned.bias);
  if (cleaned.motion) images["mask"] = array_of(mri::to_image(*cleaned.mask), nb::dtype<bool>());
  const mri::Verdict verdict = result.verdict.value_or(mri::Verdict{});
  return nb::make_tuple(
      arrays_of(cleaned.scan), images,
      cleaned.motion ? mri::motion_table(*cleaned.motion, cleaned.scan.table.gradients) : "",
      python_text(verdict.report_html), python_text(verdict.quality_json), json_text(result.summary));
}

}  // namespace

void bind_dwi(nb::module_& module) {
  module.def("scan_arrays", scan_arrays);
  module.def("convert_scan", convert_scan);
  nb::class_<GivenScan>(module, "GivenScan")
      .def("__init__", init_given_scan, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("clean_scan", clean_scan, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace tracta::python

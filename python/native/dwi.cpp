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
#include "mri/pipeline/reversed_series.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_formats.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"
#include "python/native/recorded_job.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {
namespace {

mri::Scan load_given_scan(const Volume& volume, const GivenGradients& gradients, mri::Job& job) {
  mri::note_image(volume.header, job);
  return mri::load_whole_scan(volume.header, gradients.source(volume.header, job.execution), job);
}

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

/// The phase encodings, whether it is interpolated, and the sidecar, as `arrays_of` gave them.
using GivenAcquisition = std::tuple<std::vector<std::tuple<std::size_t, int, double>>, bool, std::string>;

struct GivenScan {
  void add_acquisition(mri::Scan& scan) const {
    if (!acquisition) return;
    const auto& [encodings, is_interpolated, sidecar] = *acquisition;
    if (!encodings.empty() && encodings.size() != scan.image.volumes)
      throw UsageError("a scan needs one phase encoding for each volume, or none.");
    scan.acquisition.phase_encodings.clear();
    for (const auto& [axis, sign, readout] : encodings) {
      if (axis > 2 || sign < -1 || sign > 1 || !(readout >= 0 && readout <= mri::kMaxReadoutSeconds))
        throw UsageError(
            "a phase encoding needs an axis from 0 to 2, a sign from -1 to 1, and a readout of up to a "
            "second.");
      scan.acquisition.phase_encodings.push_back({axis, sign, readout});
    }
    scan.acquisition.is_interpolated = is_interpolated;
    scan.sidecar = mri::listed_keys(mri::as_header_keys(mri::Sidecar::parse(sidecar)), scan.header.path);
  }

  Volume volume;
  /// A reversed series may have none.
  std::optional<GivenGradients> gradients;
  std::optional<GivenAcquisition> acquisition;
};

void init_given_scan(GivenScan* self, const Volume& volume, const std::optional<GivenGradients>& gradients,
                     const std::optional<GivenAcquisition>& acquisition) {
  new (self) GivenScan{volume, gradients, acquisition};
}

mri::Scan load_given_reversed(const GivenScan& given, const mri::Scan& scan, mri::Job& job) {
  const mri::ImageHeader& header = given.volume.header;
  if (!same_grid(header.image.grid, scan.image.grid))
    throw UsageError("reverse needs the shape and the affine of the scan.");
  mri::Scan reversed =
      given.gradients
          ? load_given_scan(given.volume, *given.gradients, job)
          : mri::Scan{header, header.image, {std::vector<Gradient>(header.image.volumes), header.path}};
  given.add_acquisition(reversed);
  return reversed;
}

/// The scan as `arrays_of` gives it, the images by name, motion.csv, the report, quality.json and the
/// summary.
nb::tuple clean_scan(const GivenScan& given, const std::optional<Path>& reverse_path,
                     const std::optional<GivenScan>& reverse, const GivenRegion& mask,
                     const OptionTexts& options, const std::optional<Path>& folder, bool force,
                     const std::vector<Path>& inputs, const Path& call, const Execution& settings) {
  const auto text = [&](const char* name) {
    return options.contains(name) ? std::optional(options.at(name)) : std::nullopt;
  };
  const mri::CleanSettings chosen{
      mri::StepChoice(text("only"), text("skip")),
      text("phase_encode"),
      text("readout") ? std::optional(parse_bounded("readout", *text("readout"), mri::kReadoutBounds))
                      : std::nullopt,
      text("slice_axis") ? std::optional(parse_whole("slice_axis", *text("slice_axis"), 0, 2)) : std::nullopt,
      text("reverse") == "auto",
      mask.source,
      text("gradients") == "mend" ? mri::TableCheck::mend : mri::TableCheck::skip};
  const std::vector<std::string> suffixes = mri::image_suffixes();
  const std::string& suffix = suffixes.at(choice_of<std::size_t>("format", options.at("format"), suffixes));
  const mri::CleanResult result = result_of_recorded_job(
      {call, inputs, force}, given.volume.warnings, settings, [&](mri::Job& job, const auto& provenance) {
        mri::CleanPipeline pipeline(chosen, folder, suffix, job);
        mri::Scan scan = load_given_scan(given.volume, given.gradients.value(), job);
        given.add_acquisition(scan);
        std::optional<mri::Scan> reversed;
        if (reverse_path) reversed = mri::load_reversed_series(*reverse_path, scan, job);
        if (reverse) reversed = load_given_reversed(*reverse, scan, job);
        return pipeline.run(std::move(scan), std::move(reversed), provenance);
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

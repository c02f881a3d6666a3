#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <tuple>
#include <vector>

#include "base/core/progress.hpp"
#include "mri/pipeline/scan_files.hpp"
#include "mri/volume/samples.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {
namespace {

mri::Scan load_given_scan(const Volume& volume, const GivenGradients& gradients, mri::Job& job) {
  mri::note_image(volume.header, job);
  return mri::load_whole_scan(volume.header, gradients.source(volume.header, job.execution), job);
}

/// The samples, b-values, FSL's vectors, phase encodings, slice axis, whether it is interpolated, and
/// sidecar.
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

}  // namespace

void bind_dwi_input(nb::module_& module) {
  module.def("scan_arrays", scan_arrays);
  module.def("convert_scan", convert_scan);
}

}  // namespace tracta::python

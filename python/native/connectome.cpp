#include <nanobind/stl/filesystem.h>

#include "mri/pipeline/connectome_step.hpp"
#include "python/native/fibre_arrays.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {
namespace {

/// The weights, mu, and the share of the misfit that is left.
nb::tuple weigh_fibre_arrays(const FibreArrays& fibres, const Volume& fod, const Execution& settings) {
  Weighting weighting = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return mri::run_weighing(fibres.source(), "fibres", mri::note_image(fod.header, job), job);
  });
  return nb::make_tuple(rows_from<double>(std::move(weighting.weights)), weighting.mu, weighting.misfit);
}

/// The highest label, and rows of two labels and a strength.
nb::tuple connect_fibre_arrays(const FibreArrays& fibres, const Volume& labels,
                               const mri::GivenWeights* weights, const Execution& settings) {
  const Connectome connectome = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return mri::run_connectome(fibres.source(weights), mri::note_image(labels.header, job), job);
  });
  std::vector<Vec3> rows;
  rows.reserve(connectome.connections.size());
  for (const auto& [low, high, strength] : connectome.connections)
    rows.push_back({static_cast<double>(low), static_cast<double>(high), strength});
  return nb::make_tuple(connectome.labels.back(), rows_from<double>(std::move(rows)));
}

mri::GivenWeights weights_from_array(const Packed<double, nb::ndim<1>>& array) {
  const std::span<const double> values = items_of<double>(array);
  if (!std::ranges::all_of(values, mri::is_weight))
    throw UsageError("weights must be finite, and not negative.");
  return {"weights", {values.begin(), values.end()}};
}

mri::GivenWeights weights_from_file(const Path& path, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return mri::load_weights(path, job);
  });
}

}  // namespace

void bind_connectome(nb::module_& module) {
  nb::class_<mri::GivenWeights>(module, "Weights")
      .def_static("from_array", weights_from_array)
      .def_static("from_file", weights_from_file);
  module.def("weigh_fibres", weigh_fibre_arrays);
  module.def("connect_fibres", connect_fibre_arrays, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace tracta::python

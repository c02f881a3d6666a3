#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "mri/pipeline/bundle_folder.hpp"
#include "mri/pipeline/bundle_input.hpp"
#include "mri/volume/samples.hpp"
#include "python/native/fibre_arrays.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"
#include "python/native/recorded_job.hpp"

namespace tracta::python {
namespace {

/// Each bundle's name, status, note, figures, fibres and profiles.
nb::list bundle_records(const mri::BundleStep& step) {
  nb::list records;
  for (const mri::Bundle& bundle : *step.bundles) {
    std::map<std::string, std::vector<std::vector<double>>> profiles;
    std::map<std::string, double> means;
    for (std::size_t map = 0; map < bundle.means.size(); ++map) {
      means[step.maps[map]] = bundle.means[map];
      for (const Moments& node : bundle.profiles[map])
        profiles[step.maps[map]].push_back({node.mean(), node.sd()});
    }
    FibreCollector fibres;
    fibres.add(bundle.fibres);
    records.append(nb::make_tuple(bundle.name, std::string(status_name(bundle.status)), bundle.note,
                                  bundle.mean_length_mm, bundle.volume_ml, bundle.atlas_fa, means,
                                  fibres.release(), profiles));
  }
  return records;
}

/// The bundles, the names of the maps, the labels, their names, the summary and the grid. It takes the maps
/// of `folder` where there is one, and writes there if `call` is not empty.
nb::tuple find_named_bundles(const std::optional<Path>& folder, const std::map<std::string, Volume>& maps,
                             const std::optional<Path>& atlas, const std::vector<std::string>& names,
                             const OptionTexts& texts, const std::string& call, bool force,
                             const Execution& settings) {
  const mri::BundleOptions options = options_of(mri::bundle_option_table(), texts);
  mri::BundlePlan plan;
  const mri::BundleStep step = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    plan = mri::plan_bundles(atlas, names, job);
    plan.options = options;
    if (!call.empty()) return mri::add_bundles(folder.value(), plan, force, call, job).step;
    const auto given = [&](std::string_view name) {
      const auto found = maps.find(std::string(name));
      return found == maps.end() ? std::nullopt : std::optional(mri::note_image(found->second.header, job));
    };
    return mri::find_bundles(folder ? mri::load_bundle_input(*folder, options, job)
                                    : mri::load_bundle_input(given, "maps", options, job),
                             plan, job);
  });
  return nb::make_tuple(bundle_records(step), step.maps,
                        step.labels ? nb::cast(array_of(mri::as_float32(*step.labels))) : nb::none(),
                        plan.atlas->label_names, json_text(step.summary),
                        nb::make_tuple(step.grid.size, affine_rows(step.grid)));
}

}  // namespace

void bind_bundles(nb::module_& module) {
  module.def("find_bundles", find_named_bundles, nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace tracta::python

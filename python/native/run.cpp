#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "mri/dti/options.hpp"
#include "mri/pipeline/run_pipeline.hpp"
#include "mri/pipeline/study_layout.hpp"
#include "mri/pipeline/study_pipeline.hpp"
#include "python/native/given_scan.hpp"
#include "python/native/module.hpp"
#include "python/native/recorded_job.hpp"

namespace tracta::python {
namespace {

mri::RunSettings run_settings_of(const OptionTexts& options, const mri::RegionSource& mask,
                                 const std::optional<Path>& atlas, const std::vector<std::string>& bundles) {
  mri::RunSettings settings{.clean = acquisition_settings_of(options, mask),
                            .seeds = parse_whole("seeds", options.at("seeds"), 1, mri::kMostRunSeeds),
                            .atlas = atlas,
                            .bundles = bundles};
  if (options.contains("bmax"))
    settings.max_b = options_of(mri::fit_option_table(), {{"bmax", options.at("bmax")}}).max_b;
  if (options.contains("skip")) settings.skip(options.at("skip"));
  return settings;
}

Volume volume_of_pair(const Path& path, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    Volume volume;
    volume.header = mri::read_paired_header(path, std::nullopt, noting_warnings(execution, volume.warnings));
    return volume;
  });
}

/// The summary.
nb::str run_given_scan(const GivenScan& given, const std::optional<Path>& reverse_path,
                       const std::optional<GivenScan>& reverse, const GivenRegion& mask,
                       const OptionTexts& options, const std::optional<Path>& atlas,
                       const std::vector<std::string>& bundles, const Path& folder, bool force,
                       const std::vector<Path>& inputs, const Path& call, const Execution& settings) {
  const mri::RunSettings chosen = run_settings_of(options, mask.source, atlas, bundles);
  return json_text(result_of_recorded_job(
      {call, inputs, force}, given.volume.warnings, settings, [&](mri::Job& job, const auto& provenance) {
        const mri::RunPlan plan(chosen, job);
        mri::RunPipeline pipeline(plan, folder, job);
        mri::Summary summary =
            pipeline.run(load_given_pair(given, reverse_path, reverse, job), provenance).summary;
        summary.add(plan.advice());
        return summary;
      }));
}

/// The summary, and the words that name any scans that failed.
nb::tuple run_dataset(const Path& input, const OptionTexts& options, const std::optional<Path>& atlas,
                      const std::vector<std::string>& bundles, const std::vector<std::string>& subjects,
                      const Path& folder, bool force, const Path& call, const Execution& settings) {
  const mri::RunSettings chosen = run_settings_of(options, {"auto"}, atlas, bundles);
  const double memory =
      options.contains("memory") ? parse_bounded("memory", options.at("memory"), mri::kMemoryBounds) : 0;
  const mri::StudyResult result = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    const mri::RunPlan plan(chosen, job);
    mri::StudyResult study = mri::run_study(input, folder, plan, {subjects, memory, call, force}, execution);
    study.summary.add(plan.advice());
    return study;
  });
  return nb::make_tuple(json_text(result.summary), python_text(result.failure));
}

}  // namespace

void bind_run(nb::module_& module) {
  module.def("is_study", mri::is_study);
  module.def("volume_of_pair", volume_of_pair);
  module.def("run_scan", run_given_scan, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("run_dataset", run_dataset, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace tracta::python

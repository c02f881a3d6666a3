#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "mri/dti/measures.hpp"
#include "mri/dti/options.hpp"
#include "mri/pipeline/region_table.hpp"
#include "mri/pipeline/scan_pipeline.hpp"
#include "mri/tracking/options.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume_io/image_formats.hpp"
#include "python/native/fibre_arrays.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"
#include "python/native/options.hpp"
#include "python/native/recorded_job.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {
namespace {

/// What `fit`, `check` and `run` share.
struct FitRequest {
  mri::Scan load(mri::Job& job) const {
    mri::note_image(scan.header, job);
    return mri::load_scan(scan.header, gradients.source(scan.header, job.execution), settings.options.max_b,
                          job);
  }

  Volume scan;
  GivenGradients gradients;
  GivenRegion mask;
  mri::FitSettings settings;
};

void init_fit_request(FitRequest* self, const Volume& scan, const GivenGradients& gradients,
                      const GivenRegion& mask, const OptionTexts& options, bool fix_gradients) {
  new (self) FitRequest{scan,
                        gradients,
                        mask,
                        {options_of(mri::fit_option_table(), options), mask.source,
                         fix_gradients ? mri::TableCheck::mend : mri::TableCheck::skip}};
}

/// The regions that `settings` points to, with their samples.
struct TrackRequest {
  mri::TrackSettings settings;
  std::vector<GivenRegion> regions;
};

void init_track_request(TrackRequest* self, const std::optional<GivenRegion>& seed_region,
                        const std::optional<Path>& seed_file,
                        const Packed<float, nb::shape<-1, 3>>& seed_points,
                        const std::vector<GivenRegion>& include, const std::vector<GivenRegion>& exclude,
                        const OptionTexts& options, bool on_fods) {
  TrackRequest request{{.options = on_fods ? options_of(mri::fod_track_option_table(), options)
                                           : options_of(mri::track_option_table(), options),
                        .seed_file = seed_file,
                        .include = sources_of(include),
                        .exclude = sources_of(exclude)},
                       include};
  const std::span<const Point> points = items_of<Point>(seed_points);
  request.settings.options.seed_points.assign(points.begin(), points.end());
  request.regions.insert(request.regions.end(), exclude.begin(), exclude.end());
  if (seed_region) request.settings.seed_region = request.regions.emplace_back(*seed_region).source;
  new (self) TrackRequest(std::move(request));
}

std::optional<mri::TensorLayout> layout_named(const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  return choice_of<mri::TensorLayout>("tensor_layout", *name, mri::kTensorLayoutNames);
}

nb::dict chosen_maps(const mri::FitStep& step, const mri::MapChoice& choice) {
  nb::dict maps;
  auto map = choice.maps.begin();
  for (const std::string& name : choice.names) {
    maps[python_text(name)] =
        name == "mask"
            ? array_of(mri::to_image(mri::mask_on_grid(step.options.mask, step.scan.header.image.grid)),
                       nb::dtype<bool>())
            : array_of(step.fit.maps.at(*map++));
  }
  return maps;
}

mri::FitStep fit_step(const FitRequest& request, const mri::FitSettings& fit, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return mri::fit_scan(request.load(job), fit, job);
  });
}

nb::tuple fit(const FitRequest& request, const std::string& names, const Execution& settings) {
  const mri::MapChoice choice(names, "maps");
  mri::FitSettings fit = request.settings;
  fit.options.maps = choice.maps;
  const mri::FitStep step = fit_step(request, fit, settings);
  return nb::make_tuple(chosen_maps(step, choice), json_text(step.summary));
}

/// The summary, the verdict in words, and the table to use, in the axes in which it was given.
nb::tuple check(const FitRequest& request, const Execution& settings) {
  mri::FitSettings fit = request.settings;
  fit.table_check = mri::TableCheck::rank;
  const mri::FitStep step = fit_step(request, fit, settings);
  mri::refuse_unmendable_table(step);
  const mri::GradientTable& table = step.scan.table;
  const Mat3 from_world =
      inverse(request.gradients.axes ? table.frame : mri::fsl_frame(step.scan.image.grid));
  std::vector<double> b_values;
  std::vector<Vec3> vectors;
  for (const Gradient& gradient :
       mri::with_variant(table.gradients, step.check->ranking[step.check->chosen])) {
    b_values.push_back(gradient.b);
    vectors.push_back(normalised(from_world * gradient.direction));
  }
  return nb::make_tuple(json_text(step.summary), mri::describe(*step.check), b_values, vectors);
}

nb::tuple run(const FitRequest& request, const TrackRequest& tracking, const std::string& names,
              const std::optional<Path>& folder, const std::string& format,
              const std::optional<std::string>& layout, bool force, const std::vector<Path>& inputs,
              const Path& call, const Execution& settings) {
  const std::vector<std::string> suffixes = mri::image_suffixes();
  const mri::ScanSettings scan{
      request.settings,
      tracking.settings,
      {names, "maps"},
      {suffixes.at(choice_of<std::size_t>("format", format, suffixes)), layout_named(layout)}};
  FibreCollector fibres;
  const mri::ScanResult result = result_of_recorded_job(
      {call, inputs, force}, request.scan.warnings, settings, [&](mri::Job& job, const auto& provenance) {
        mri::ScanPipeline pipeline(scan, folder, job);
        return pipeline.run(request.load(job), provenance,
                            [&](const FibreBatch& batch) { fibres.add(batch); });
      });
  return nb::make_tuple(chosen_maps(result.fit, scan.maps), fibres.release(),
                        properties_of(result.track.header), python_text(result.verdict.report_html),
                        python_text(result.verdict.quality_json), json_text(result.summary));
}

mri::FibreTracker make_tracker(const Volume& volume, const std::optional<std::string>& layout,
                               const GivenRegion& mask, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    return mri::FibreTracker(
        mri::load_tensors(mri::note_image(volume.header, job), layout_named(layout), mask.source, job), job);
  });
}

nb::tuple track(const mri::FibreTracker& self, const TrackRequest& request, const Path& name, bool is_placed,
                const Execution& settings) {
  FibreCollector fibres;
  const mri::TrackStep step = result_of_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    (is_placed ? job.placed_image : job.unplaced_image) = name;
    return self.track(
        mri::plan_tracking(request.settings, job), nullptr,
        [&](const FibreBatch& batch) { fibres.add(batch); }, job);
  });
  return nb::make_tuple(fibres.release(), properties_of(step.header), json_text(step.summary));
}

/// A name, and then a folder or else maps by name.
using GivenSubject = std::tuple<Path, std::optional<Path>, std::map<std::string, Volume>>;

std::vector<Path> subject_names(const std::vector<Path>& folders) {
  std::vector<Path> names;
  for (const mri::Subject& subject : mri::subjects_in(folders)) names.emplace_back(subject.name);
  return names;
}

/// For each subject: the regions' names, the maps' names, and rows of n, mean, sd and median.
nb::list region_statistics(const std::vector<GivenSubject>& given,
                           const std::vector<std::pair<std::string, GivenRegion>>& rois,
                           const std::optional<GivenRegion>& labels, const std::optional<Path>& label_table,
                           const Execution& settings) {
  std::vector<mri::Subject> subjects;
  for (const auto& [name, folder, maps] : given) {
    mri::Subject& subject = subjects.emplace_back(mri::Subject{name, folder.value_or("")});
    for (const auto& [map, volume] : maps) subject.maps[map] = volume.header;
  }
  mri::RegionChoice choice{.label_table = label_table};
  for (const auto& [name, region] : rois) choice.rois.emplace_back(name, region.source);
  if (labels) choice.labels = labels->source;
  std::vector<mri::SubjectStatistics> all;
  run_job(settings, [&](const Execution& execution) {
    mri::Job job{execution};
    mri::measure_regions(
        subjects, choice, [&](const mri::SubjectStatistics& one) { all.push_back(one); }, job);
  });
  nb::list tables;
  for (mri::SubjectStatistics& one : all) {
    nb::list regions;
    nb::list maps;
    for (const std::string& name : one.regions) regions.append(python_text(name));
    for (const std::string_view name : one.maps) maps.append(python_text(name));
    std::vector<std::array<double, 4>> rows;
    for (const auto& [moments, median] : std::exchange(one.values, {}))
      rows.push_back({static_cast<double>(moments.count), moments.mean(), moments.sd(), median});
    tables.append(nb::make_tuple(regions, maps, rows_from<double>(std::move(rows))));
  }
  return tables;
}

}  // namespace

void bind_dti(nb::module_& module) {
  module.attr("default_maps") = python_text(mri::kDefaultMaps);
  module.attr("fit_help") = help_of(mri::fit_option_table());
  module.attr("track_help") = help_of(mri::track_option_table());
  nb::class_<GivenGradients>(module, "Gradients")
      .def_static("of_files", [](const std::vector<Path>& files) { return GivenGradients{files}; })
      .def_static("of_arrays",
                  [](const std::vector<double>& b_values, const std::vector<Vec3>& vectors,
                     const std::string& axes) { return GivenGradients{{}, b_values, vectors, axes}; });
  nb::class_<FitRequest>(module, "FitRequest")
      .def("__init__", init_fit_request)
      .def("fit", fit)
      .def("check", check)
      .def("run", run);
  nb::class_<TrackRequest>(module, "TrackRequest").def("__init__", init_track_request);
  nb::class_<mri::FibreTracker>(module, "Tracker").def_static("of_tensors", make_tracker).def("track", track);
  module.def("subject_names", subject_names);
  module.def("region_statistics", region_statistics);
}

}  // namespace tracta::python

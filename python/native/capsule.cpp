#include "tracta/capsule.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "base/core/progress.hpp"
#include "capsule/barriers/barriers.hpp"
#include "capsule/io/capsule_model.hpp"
#include "capsule/model/zones.hpp"
#include "capsule/pipeline/video_scores.hpp"
#include "python/native/arrays.hpp"
#include "python/native/jobs.hpp"
#include "python/native/module.hpp"

namespace tracta::python {
namespace {

NewArray describe_arrays(const std::vector<Packed<std::uint8_t, nb::ndim<3>>>& arrays,
                         const Execution& settings) {
  std::vector<CapsuleFrame> frames;
  frames.reserve(arrays.size());
  for (const auto& array : arrays) frames.push_back({items_of<std::uint8_t>(array), array.shape(2)});
  return rows_from<std::uint8_t>(result_of_job(
      settings, [&](const Execution& execution) { return describe_frames(frames, execution); }));
}

NewArray describe_file(const Path& path, const Execution& settings) {
  std::vector<Descriptor> descriptors;
  const auto collect = [&](std::span<const capsule::FrameResult> results) {
    for (const capsule::FrameResult& result : results) descriptors.push_back(result.descriptor);
  };
  run_job(settings, [&](const Execution& execution) {
    const picture::Video video(path, {}, execution);
    descriptors.reserve(video.frames());
    capsule::describe_video(video, {0, video.frames()}, collect, execution);
  });
  return rows_from<std::uint8_t>(std::move(descriptors));
}

CapsuleClassifier load_classifier(const Path& model, const Execution& settings) {
  return result_of_job(settings, [&](const Execution& execution) {
    return CapsuleClassifier(capsule::read_capsule_model(model, execution).model, execution);
  });
}

NewArray score_descriptors(const CapsuleClassifier& classifier,
                           const Packed<std::uint8_t, nb::shape<-1, 256>>& descriptors,
                           const Execution& settings) {
  return rows_from<float>(result_of_job(settings, [&](const Execution& execution) {
    return classifier.score(items_of<Descriptor>(descriptors), execution);
  }));
}

nb::tuple score_file(const CapsuleClassifier& classifier, const Path& path, std::optional<double> fps,
                     const std::optional<Path>& timestamps, const Execution& settings) {
  std::vector<ZoneScores> scores;
  std::vector<double> times;
  run_job(settings, [&](const Execution& execution) {
    const picture::Video video(path, {fps, timestamps}, execution);
    const auto collect = [&](std::span<const capsule::FrameResult> results) {
      for (const capsule::FrameResult& result : results) {
        scores.push_back(result.is_decoded ? result.scores : capsule::kUnscored);
        times.push_back(capsule::to_microsecond(video.time(result.frame).value_or(NAN)));
      }
    };
    capsule::score_video(video, {0, video.frames()}, classifier, collect, execution);
  });
  return nb::make_tuple(rows_from<float>(std::move(scores)), rows_from<double>(std::move(times)));
}

std::string barriers_json(const Packed<std::uint8_t, nb::ndim<1>>& zones,
                          const Packed<double, nb::ndim<1>>& times,
                          const std::map<std::string, std::pair<std::uint64_t, std::uint64_t>>& ranges,
                          const std::map<std::string, std::optional<std::uint64_t>>& corrections) {
  BarrierOptions options;
  const auto set_once = [](auto& values, const std::string& zone, const auto& value) {
    if (std::exchange(values.at(capsule::barrier_named(zone)), value))
      throw UsageError(fmt::format("{} names a zone that is given already.", excerpt(zone)));
  };
  for (const auto& [zone, range] : ranges)
    set_once(options.ranges, zone, FrameRange{range.first, range.second});
  for (const auto& [zone, frame] : corrections) set_once(options.corrections, zone, Correction{frame});
  return result_of_job({}, [&](const Execution& execution) {
    const Segments segments = find_barriers(items_of<Zone>(zones), items_of<double>(times), options);
    for (const std::string& warning : capsule::range_warnings(items_of<Zone>(zones), segments))
      warn(execution, warning);
    return segments_json(segments);
  });
}

}  // namespace

void bind_capsule(nb::module_& module) {
  nb::class_<CapsuleClassifier>(module, "Classifier")
      .def_static("of_file", load_classifier)
      .def("score", score_descriptors)
      .def("score_file", score_file);
  module.def("describe_arrays", describe_arrays)
      .def("describe_file", describe_file)
      .def("barriers_json", barriers_json);
}

}  // namespace tracta::python

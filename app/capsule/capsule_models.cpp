#include "app/capsule/capsule_models.hpp"

#include <fmt/format.h>

#include "base/core/text.hpp"
#include "capsule/classify/training.hpp"
#include "capsule/model/zones.hpp"

namespace tracta::app {

Parameter manifest_parameter() {
  return {.name = "MANIFEST",
          .help = "A table with the columns video,first_frame,last_frame,zone, and perhaps patient",
          .required = true};
}

Parameter frames_per_zone_parameter() {
  return {"--frames-per-zone", "N", "The most frames of a zone to train on",
          std::to_string(capsule::kDefaultFramesPerZone)};
}

std::uint64_t frames_per_zone_of(const Arguments& arguments) {
  return arguments.integer("--frames-per-zone", 1, capsule::kMaxFramesPerZone);
}

capsule::Manifest load_manifest(Session& session) {
  const Path path = session.arguments().text("MANIFEST");
  session.outputs().protect(path);
  capsule::Manifest manifest = capsule::read_manifest(path, session.execution());
  for (const capsule::LabelledVideo& video : manifest.videos) session.outputs().protect(video.path);
  return manifest;
}

capsule::CapsuleModelFile load_model(Session& session) {
  const Path path = session.arguments().text("--model");
  session.outputs().protect(path);
  return session.timed("model", [&] { return capsule::read_capsule_model(path, session.execution()); });
}

CapsuleClassifier classifier_of(Session& session, CapsuleModel model) {
  return session.timed("model", [&] { return CapsuleClassifier(std::move(model), session.execution()); });
}

void save_model(Session& session, OutputFile& file, const CapsuleModel& model) {
  file.write(capsule::encode_capsule_model(model));
  std::vector<std::string> counts;
  for (std::size_t zone = 0; zone < capsule::kZones.size(); ++zone) {
    const std::size_t vectors = model.zones[zone].coefficients.size();
    session.summary()["vectors"][capsule::zone_key(capsule::kZones[zone])] = vectors;
    counts.push_back(fmt::format("{} {}", capsule::zone_name(capsule::kZones[zone]),
                                 model.is_untrained[zone] ? "not trained" : with_commas(vectors)));
  }
  session.say(
      fmt::format("Wrote {}, with these vectors: {}.", file.destination().string(), fmt::join(counts, ", ")));
}

void tell_of_frames(Session& session, std::string_view verb, const capsule::VideoSummary& summary) {
  session.summary().update(
      {{"frames", summary.frames}, {"damaged_frames", summary.damaged}, {"device", summary.device}});
  const std::uint64_t whole = summary.frames - summary.damaged;
  session.say(fmt::format("{} {} on {}{}.", verb, count_of(whole, "frame"), summary.device,
                          summary.damaged > 0 ? fmt::format(", and passed over {} dropped or damaged",
                                                            with_commas(summary.damaged))
                                              : ""));
}

}  // namespace tracta::app

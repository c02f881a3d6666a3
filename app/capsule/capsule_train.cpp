#include <fmt/format.h>

#include "app/capsule/capsule_models.hpp"
#include "app/commands.hpp"
#include "base/core/text.hpp"
#include "capsule/model/zones.hpp"
#include "capsule/pipeline/labelled_frames.hpp"

namespace tracta::app {
namespace {

void run_capsule_train(Session& session) {
  const Execution& execution = session.execution();
  const std::uint64_t frames_per_zone = frames_per_zone_of(session.arguments());
  const capsule::Manifest manifest = load_manifest(session);
  OutputFile& file = session.outputs().create(session.arguments().text("-o"));
  const capsule::SampledFrames sampled =
      session.timed("describe", [&] { return capsule::sample_frames(manifest, frames_per_zone, execution); });
  const CapsuleModel model =
      session.timed("train", [&] { return capsule::train_capsule_model(sampled.samples, execution); });

  std::uint64_t frames = sampled.damaged;
  std::vector<std::string> counts;
  for (std::size_t zone = 0; zone < capsule::kZones.size(); ++zone) {
    const std::size_t count = sampled.samples[zone].size();
    frames += count;
    session.summary()["training_frames"][capsule::zone_key(capsule::kZones[zone])] = count;
    counts.push_back(fmt::format("{} {}", capsule::zone_name(capsule::kZones[zone]), with_commas(count)));
  }
  tell_of_frames(session, "Described", {frames, sampled.damaged, sampled.device});
  session.say(
      fmt::format("Trained on these frames, with the zones weighted alike: {}.", fmt::join(counts, ", ")));
  save_model(session, file, model);
}

}  // namespace

Command capsule_train_command() {
  return {"capsule train",
          "Train a model of the four zones on labelled frames",
          "tracta capsule train labels.csv -o zones.model",
          {manifest_parameter(),
           {.name = "-o", .value = "MODEL", .help = "The model to write", .required = true},
           frames_per_zone_parameter()},
          run_capsule_train};
}

}  // namespace tracta::app

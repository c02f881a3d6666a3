// What the commands that make or use a capsule model share.
#pragma once

#include "app/cli/session.hpp"
#include "capsule/io/capsule_model.hpp"
#include "capsule/io/manifest.hpp"
#include "capsule/pipeline/video_scores.hpp"
#include "tracta/capsule.hpp"

namespace tracta::app {

/// The argument MANIFEST.
Parameter manifest_parameter();
/// The option --frames-per-zone, and its value.
Parameter frames_per_zone_parameter();
std::uint64_t frames_per_zone_of(const Arguments& arguments);

/// Keeps the outputs off the manifest and its videos.
capsule::Manifest load_manifest(Session& session);

/// Reads the file of --model, and keeps the outputs off it.
capsule::CapsuleModelFile load_model(Session& session);

/// Makes it ready on the session's device.
CapsuleClassifier classifier_of(Session& session, CapsuleModel model);

/// Writes the file, and adds the vectors of each zone to the summary.
void save_model(Session& session, OutputFile& file, const CapsuleModel& model);

/// Adds the frames, the damaged ones and the device to the summary. `verb` is such as "Scored".
void tell_of_frames(Session& session, std::string_view verb, const capsule::VideoSummary& summary);

}  // namespace tracta::app

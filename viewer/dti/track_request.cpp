#include "viewer/dti/track_request.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "mri/tracking/options.hpp"
#include "tracta/error.hpp"
#include "viewer/dti/request_options.hpp"
#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

using nlohmann::json;

template <class Options>
void write_options(OptionTable<Options> table, const Options& options, json& settings) {
  for (const Option<Options>& option : table) {
    const std::string text = option.text(options);
    if (!text.empty())
      settings[std::string(option.name)] = option.choices.empty() ? json::parse(text) : json(text);
  }
}

template <class Options>
std::string command_words(OptionTable<Options> table, const Options& options) {
  std::vector<std::string> words;
  for (const Option<Options>& option : table) {
    const std::string text = option.text(options);
    if (!text.empty()) words.push_back(option.flag() + " " + text);
  }
  return fmt::to_string(fmt::join(words, " "));
}

/// Calls `use` with the table of the request's tracker, and with the options as that table takes them.
template <class Use>
auto with_track_table(const TrackRequest& tracking, const Use& use) {
  return tracking.is_on_fods() ? use(mri::fod_track_option_table(), FodTrackOptions(tracking.track))
                               : use(mri::track_option_table(), tracking.track);
}

Algorithm parse_algorithm(const json& request, SceneKind kind) {
  const std::vector<Algorithm> algorithms = algorithms_of(kind);
  if (!request.contains("algorithm")) return algorithms.front();
  std::vector<std::string_view> names;
  names.reserve(algorithms.size());
  for (const Algorithm algorithm : algorithms) names.push_back(name_of(algorithm));
  return algorithms[parse_choice("algorithm", text_member(request, "algorithm"), names)];
}

}  // namespace

std::vector<Algorithm> algorithms_of(SceneKind kind) {
  if (kind == SceneKind::scan) return {Algorithm::tensor, Algorithm::deterministic, Algorithm::probabilistic};
  if (kind == SceneKind::fod) return {Algorithm::probabilistic, Algorithm::deterministic};
  if (kind == SceneKind::tensor) return {Algorithm::tensor};
  return {};
}

TrackRequest TrackRequest::by(Algorithm algorithm) {
  TrackRequest tracking;
  if (algorithm != Algorithm::tensor) tracking.track = FodTrackOptions();
  tracking.track.algorithm = algorithm;
  return tracking;
}

TrackRequest parse_track_request(const json& request, const RequestRegions& regions, SceneKind kind) {
  if (kind == SceneKind::maps) throw UsageError("this folder has no tensors or FODs to track on.");
  TrackRequest tracking =
      kind == SceneKind::field ? TrackRequest() : TrackRequest::by(parse_algorithm(request, kind));
  auto& [track, flow] = tracking;
  track.seeds = whole_member(request, "seeds", 1, kMaxRequestSeeds);
  if (regions.seed) track.seed_region = regions.seed->region;
  track.include = regions_of(regions.include);
  track.exclude = regions_of(regions.exclude);

  if (kind == SceneKind::field) {
    if (!track.include.empty() || !track.exclude.empty())
      throw UsageError("a vector field takes one seed region, and no other.");
    whole_member(request, "steps", 1, kMaxRequestSteps);
    read_options(request, mri::flow_option_table(), flow);
    if (!member(request, "both").is_boolean()) throw UsageError("both takes true or false.");
    flow.both_ways = member(request, "both").get<bool>();
    return tracking;
  }
  track = with_track_table(tracking, [&](auto table, auto options) -> TrackOptions {
    read_options(request, table, options);
    return options;
  });
  if (!(track.max_length_mm > 0 && track.max_length_mm <= kMaxRequestSteps * track.step_mm)) {
    throw UsageError(fmt::format("a fibre may take up to {} steps. Take a longer step.", kMaxRequestSteps));
  }
  if (track.min_length_mm > track.max_length_mm) throw UsageError("the minimum length is above the maximum.");
  return tracking;
}

json request_settings(const TrackRequest& tracking, SceneKind kind) {
  json settings{{"both", tracking.flow.both_ways}};
  with_track_table(tracking,
                   [&](auto table, const auto& options) { write_options(table, options, settings); });
  if (kind == SceneKind::field) {
    write_options(mri::flow_option_table(), tracking.flow, settings);
  } else {
    settings["algorithm"] = name_of(tracking.track.algorithm);
  }
  return settings;
}

json request_limits(const TrackRequest& tracking) {
  json limits;
  with_track_table(tracking, [&](auto table, const auto& /*options*/) {
    for (const auto& option : table) limits[std::string(option.name)] = option.bounds.high;
  });
  return limits;
}

std::string request_options(const TrackRequest& tracking, SceneKind kind) {
  const FlowOptions& flow = tracking.flow;
  if (kind == SceneKind::field)
    return command_words(mri::flow_option_table(), flow) + (flow.both_ways ? " --both" : "");
  return with_track_table(tracking,
                          [](auto table, const auto& values) { return command_words(table, values); });
}

}  // namespace tracta::viewer

#include "viewer/dti/track_request.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "mri/tracking/options.hpp"
#include "mri/volume/regions.hpp"
#include "tracta/error.hpp"

namespace tracta::viewer {
namespace {

using nlohmann::json;

/// Far outside any image, and far inside the range of a float.
constexpr double kMaxMillimetres = 1e9;

/// Null where there is none.
const json& member(const json& object, const char* name) {
  static const json missing;
  const auto found = object.find(name);
  return found == object.end() ? missing : *found;
}

double checked_number(const json& value, const char* name, double low, double high) {
  const double number = value.is_number() ? value.get<double>() : NAN;
  if (number >= low && number <= high) return number;
  throw UsageError(fmt::format("{} takes a number from {} to {}.", name, low, high));
}

std::uint32_t count_member(const json& request, const char* name, double high) {
  const double number = checked_number(member(request, name), name, 1, high);
  if (number != std::floor(number)) throw UsageError(fmt::format("{} takes a whole number.", name));
  return static_cast<std::uint32_t>(number);
}

Region parse_shape(const json& region) {
  const bool is_sphere = region.contains("sphere");
  const json& list = member(region, is_sphere ? "sphere" : "box");
  if (!list.is_array() || list.size() != (is_sphere ? 4U : 6U)) {
    throw UsageError("a region is a sphere of four numbers or a box of six.");
  }
  const auto at = [&](std::size_t index) {
    return checked_number(list[index], "a region", -kMaxMillimetres, kMaxMillimetres);
  };
  const Vec3 first{at(0), at(1), at(2)};
  Region shape = is_sphere ? Region(Sphere{first, at(3)}) : Region(Box{first, {at(3), at(4), at(5)}});
  mri::validate_region(shape);
  return shape;
}

void parse_regions(const json& regions, SceneKind kind, TrackOptions& track) {
  if (!regions.is_array() || regions.size() > kMaxRequestRegions) {
    throw UsageError(fmt::format("regions takes a list of up to {}.", kMaxRequestRegions));
  }
  for (const json& region : regions) {
    const std::string& role = text_member(region, "role");
    if (role == "seed" && !track.seed_region) {
      track.seed_region = parse_shape(region);
    } else if (kind == SceneKind::field) {
      throw UsageError("a vector field takes one seed region, and no other.");
    } else if (role == "include" || role == "exclude") {
      (role == "include" ? track.include : track.exclude).push_back(parse_shape(region));
    } else {
      throw UsageError("role takes include, exclude or, for one region, seed.");
    }
  }
}

std::string region_option(std::string_view option, const Region& region) {
  // After '=' a negative coordinate cannot be taken for an option.
  if (const auto* sphere = std::get_if<Sphere>(&region)) {
    return fmt::format(" {}={},{}", option, fmt::join(sphere->centre, ","), sphere->radius);
  }
  const Box& box = std::get<Box>(region);
  return fmt::format(" {}=box:{},{}", option, fmt::join(box.low, ","), fmt::join(box.high, ","));
}

/// Those that the request names.
template <class Options>
void read_options(const json& request, OptionTable<Options> table, Options& options) {
  for (const Option<Options>& option : table) {
    const std::string name(option.name);
    if (!request.contains(name)) continue;
    const json& value = request[name];
    const bool is_choice = value.is_string() && !option.choices.empty();
    option.set(options, name,
               is_choice           ? value.get<std::string>()
               : value.is_number() ? value.dump()
                                   : value.type_name());
  }
}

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

const std::string& text_member(const json& request, const char* name) {
  const json& value = member(request, name);
  if (!value.is_string()) throw UsageError(fmt::format("{} is missing, or is not text.", name));
  return value.get_ref<const std::string&>();
}

TrackRequest parse_track_request(const json& request, SceneKind kind) {
  TrackRequest tracking =
      kind == SceneKind::field ? TrackRequest() : TrackRequest::by(parse_algorithm(request, kind));
  auto& [track, flow] = tracking;
  track.seeds = count_member(request, "seeds", kMaxRequestSeeds);
  parse_regions(member(request, "regions"), kind, track);

  if (kind == SceneKind::field) {
    count_member(request, "steps", kMaxRequestSteps);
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
  const auto& [track, flow] = tracking;
  if (kind == SceneKind::field)
    return command_words(mri::flow_option_table(), flow) + (flow.both_ways ? " --both" : "");
  std::string options =
      with_track_table(tracking, [](auto table, const auto& values) { return command_words(table, values); });
  if (track.seed_region) options += region_option("--seed-mask", *track.seed_region);
  for (const Region& region : track.include) options += region_option("--include", region);
  for (const Region& region : track.exclude) options += region_option("--exclude", region);
  return options;
}

}  // namespace tracta::viewer

#include "viewer/dti/track_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "mri/volume/regions.hpp"
#include "tracta/error.hpp"

namespace tracta::viewer {
namespace {

using nlohmann::json;

/// In the order of `Integrator`.
constexpr std::array<std::string_view, 3> kIntegratorNames{"euler", "rk2", "rk4"};
/// Far outside any image, and far inside the range of a float.
constexpr double kMaxMillimetres = 1e9;
constexpr double kMaxTimeStep = 1e30;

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

double number_member(const json& request, const char* name, double high) {
  return checked_number(member(request, name), name, 0, high);
}

double positive_member(const json& request, const char* name, double high) {
  const double number = number_member(request, name, high);
  if (number == 0) throw UsageError(fmt::format("{} takes a number above 0.", name));
  return number;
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

std::string_view integrator_name(const TrackRequest& tracking) {
  return kIntegratorNames[static_cast<std::size_t>(tracking.track.integrator)];
}

}  // namespace

const std::string& text_member(const json& request, const char* name) {
  const json& value = member(request, name);
  if (!value.is_string()) throw UsageError(fmt::format("{} is missing, or is not text.", name));
  return value.get_ref<const std::string&>();
}

TrackRequest parse_track_request(const json& request, SceneKind kind) {
  TrackRequest tracking;
  auto& [track, flow] = tracking;
  const auto* const integrator = std::ranges::find(kIntegratorNames, text_member(request, "integrator"));
  if (integrator == kIntegratorNames.end()) throw UsageError("integrator takes euler, rk2 or rk4.");
  track.integrator = flow.integrator = static_cast<Integrator>(integrator - kIntegratorNames.begin());
  track.seeds = count_member(request, "seeds", kMaxRequestSeeds);
  parse_regions(member(request, "regions"), kind, track);

  if (kind == SceneKind::field) {
    flow.step = positive_member(request, "step", kMaxTimeStep);
    flow.steps = count_member(request, "steps", kMaxRequestSteps);
    if (!member(request, "both").is_boolean()) throw UsageError("both takes true or false.");
    flow.both_ways = member(request, "both").get<bool>();
    return tracking;
  }
  track.step_mm = positive_member(request, "step", kMaxMillimetres);
  track.max_angle_deg = positive_member(request, "angle", 90);
  track.fa_stop = number_member(request, "fa_stop", 1);
  track.min_length_mm = number_member(request, "min_length", kMaxMillimetres);
  track.max_length_mm = positive_member(request, "max_length", kMaxMillimetres);
  if (track.min_length_mm > track.max_length_mm) throw UsageError("the minimum length is above the maximum.");
  if (track.max_length_mm > kMaxRequestSteps * track.step_mm) {
    throw UsageError(fmt::format("a fibre may take up to {} steps. Take a longer step.", kMaxRequestSteps));
  }
  return tracking;
}

json request_settings(const TrackRequest& tracking) {
  const auto& [track, flow] = tracking;
  return {{"integrator", integrator_name(tracking)},
          {"seeds", track.seeds},
          {"step", track.step_mm > 0 ? track.step_mm : flow.step},
          {"angle", track.max_angle_deg},
          {"fa_stop", track.fa_stop},
          {"min_length", track.min_length_mm},
          {"max_length", track.max_length_mm},
          {"steps", flow.steps},
          {"both", flow.both_ways}};
}

std::string request_options(const TrackRequest& tracking, SceneKind kind) {
  const auto& [track, flow] = tracking;
  std::string options = fmt::format("--integrator {}", integrator_name(tracking));
  if (kind == SceneKind::field) {
    return options +
           fmt::format(" --step {} --steps {}{}", flow.step, flow.steps, flow.both_ways ? " --both" : "");
  }
  options += fmt::format(" --step {} --angle {} --fa-stop {} --min-length {} --max-length {} --seeds {}",
                         track.step_mm, track.max_angle_deg, track.fa_stop, track.min_length_mm,
                         track.max_length_mm, track.seeds);
  if (track.seed_region) options += region_option("--seed-mask", *track.seed_region);
  for (const Region& region : track.include) options += region_option("--include", region);
  for (const Region& region : track.exclude) options += region_option("--exclude", region);
  return options;
}

}  // namespace tracta::viewer

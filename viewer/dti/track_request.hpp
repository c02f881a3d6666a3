// What the page asks to have tracked, and the same thing as options of a command.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tracta/tracking.hpp"

namespace tracta::viewer {

enum class SceneKind { tensor, field };

/// The page can ask for no more. The copied command has none of these limits.
inline constexpr std::uint64_t kMaxRequestSeeds = 1'000'000;
inline constexpr std::size_t kMaxRequestRegions = 1'000;
inline constexpr std::uint32_t kMaxRequestSteps = 100'000;

struct TrackRequest {
  /// Of these a vector field takes only `seed_region` and `seeds`. Regions are spheres and boxes.
  TrackOptions track;
  FlowOptions flow;
};

/// Throws UsageError, with the member and what it should hold, for anything amiss.
TrackRequest parse_track_request(const nlohmann::json& request, SceneKind kind);

/// The page's settings: all of a request but its regions.
nlohmann::json request_settings(const TrackRequest& tracking, SceneKind kind);
/// The most that each of the tracker's settings may be.
nlohmann::json request_limits();

/// For `dti track` or for `flow`, whose seeds are not among them. Every number is exact, and no word
/// needs quoting.
std::string request_options(const TrackRequest& tracking, SceneKind kind);

/// A member that is a string. Throws UsageError otherwise.
const std::string& text_member(const nlohmann::json& request, const char* name);

}  // namespace tracta::viewer

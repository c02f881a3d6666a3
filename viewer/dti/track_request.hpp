// What the page asks to have tracked, and the same thing as options of a command.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tracta/tracking.hpp"

namespace tracta::viewer {

enum class SceneKind { tensor, field };

/// The page can ask for no more. The copied command has none of these limits.
inline constexpr std::uint64_t kMaxRecipeSeeds = 1'000'000;
inline constexpr std::size_t kMaxRecipeRegions = 1'000;
inline constexpr std::uint32_t kMaxRecipeSteps = 100'000;

struct Recipe {
  /// Of these a vector field takes only `seed_region` and `seeds`. Regions are spheres and boxes.
  TrackOptions track;
  FlowOptions flow;
};

/// Throws UsageError, with the member and what it should hold, for anything amiss.
Recipe parse_recipe(const nlohmann::json& request, SceneKind kind);

/// The page's settings: all of a request but its regions.
nlohmann::json recipe_settings(const Recipe& recipe);

/// For `dti track` or for `flow`, whose seeds are not among them. Every number is exact, and no word
/// needs quoting.
std::string recipe_options(const Recipe& recipe, SceneKind kind);

/// A member that is a string. Throws UsageError otherwise.
const std::string& text_member(const nlohmann::json& request, const char* name);

}  // namespace tracta::viewer

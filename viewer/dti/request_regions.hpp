// The regions that the page names, for tracking or for choosing among a file's fibres.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracta/execution.hpp"
#include "tracta/region.hpp"

namespace tracta::viewer {

class SceneImages;

/// The page can ask for no more. The copied command has neither limit.
inline constexpr std::size_t kMaxRequestRegions = 1'000;
inline constexpr std::size_t kMaxRequestMasks = 100;

/// Makes a text one word of a shell's command.
using ShellWord = std::string (*)(std::string_view);

struct RequestRegion {
  Region region;
  /// As the commands take it. Every number is exact.
  std::string text;
  /// No fibre that stays out of this box touches it.
  Box around;
};

struct RequestRegions {
  /// For a command, each after a blank.
  std::string options(ShellWord shell_word) const;

  std::optional<RequestRegion> seed;
  std::vector<RequestRegion> include;
  std::vector<RequestRegion> exclude;
};

/// The request's `regions`: spheres, boxes, and images with perhaps a label. Throws UsageError for anything
/// amiss.
RequestRegions parse_regions(const nlohmann::json& request, const SceneImages& images,
                             const Execution& execution);

std::vector<Region> regions_of(const std::vector<RequestRegion>& regions);

}  // namespace tracta::viewer

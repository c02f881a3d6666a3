// What the page asks to have tracked, and the same thing as options of a command.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tracta/tracking.hpp"
#include "viewer/dti/request_regions.hpp"

namespace tracta::viewer {

/// A scan has both tensors and FODs. Maps alone have nothing to track on.
enum class SceneKind { scan, tensor, fod, field, maps };

/// In the order of Algorithm.
inline constexpr std::array<std::string_view, 3> kAlgorithmNames{"probabilistic", "deterministic", "tensor"};
inline std::string_view name_of(Algorithm algorithm) {
  return kAlgorithmNames.at(static_cast<std::size_t>(algorithm));
}

/// The first is the default. A vector field has none, nor have maps.
std::vector<Algorithm> algorithms_of(SceneKind kind);

/// The page can ask for no more. The copied command has none of these limits.
inline constexpr std::uint64_t kMaxRequestSeeds = 1'000'000;
inline constexpr std::uint32_t kMaxRequestSteps = 100'000;

struct TrackRequest {
  /// With the defaults of this algorithm.
  static TrackRequest by(Algorithm algorithm);
  bool is_on_fods() const { return track.algorithm != Algorithm::tensor; }

  /// Of these a vector field takes only `seed_region` and `seeds`.
  TrackOptions track;
  FlowOptions flow;
};

/// Throws UsageError, with the member and what it should hold, for anything amiss.
TrackRequest parse_track_request(const nlohmann::json& request, const RequestRegions& regions,
                                 SceneKind kind);

/// The page's settings: all of a request but its regions.
nlohmann::json request_settings(const TrackRequest& tracking, SceneKind kind);
/// The most that each of the tracker's settings may be.
nlohmann::json request_limits(const TrackRequest& tracking);

/// For `dti track`, `dwi track` or `flow`, without the regions. Every number is exact, and no word needs
/// quoting.
std::string request_options(const TrackRequest& tracking, SceneKind kind);

}  // namespace tracta::viewer

// Fibres on their way to the page, at six bytes a point. They are only to be drawn: a saved file holds
// the tracker's own numbers. viewer/page/dti/fibres.js reads the message, which is little-endian:
//
//   uint32 n, then n bytes of JSON: the summary
//   any number of blocks:
//     uint32 fibres, uint32 points, float32 x y z of the origin, float32 unit
//     uint32 a fibre: its number of points
//     three uint16 a point, which lies at the origin plus so many units
//
// The summary and each block are padded to a multiple of four bytes.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "mri/tracts/measures.hpp"
#include "viewer/server/server.hpp"

namespace tracta::viewer {

/// As many as the smallest texture that WebGL2 allows can hold.
inline constexpr std::uint64_t kMaxShownPoints = std::uint64_t{2048} * 2048;

/// Of all the fibres, whether drawn or not.
struct FibreFigures {
  /// With the map's values at all their points, as `tracts stats` takes them.
  void add(const FibreBatch& batch, const mri::MapSampler& map);

  Moments lengths_mm;
  Moments values;
};

class FibreMessage {
 public:
  /// Takes fibres until `kMaxShownPoints` is reached.
  void add(const FibreBatch& batch);
  /// Adds the figures, and its own counts, to `summary`.
  Reply finish(const FibreFigures& figures, nlohmann::json summary);

 private:
  /// The first is the summary's.
  std::vector<std::string> pieces_{1};
  std::uint64_t shown_fibres_ = 0;
  std::uint64_t shown_points_ = 0;
  bool is_full_ = false;
};

}  // namespace tracta::viewer

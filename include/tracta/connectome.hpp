#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tracta/execution.hpp"
#include "tracta/fibres.hpp"
#include "tracta/image.hpp"

namespace [[gnu::visibility("default")]] tracta {

struct Weighting {
  /// One for each fibre, in order. A fibre that meets no lobe of an FOD keeps a weight of 1.
  std::vector<double> weights;
  /// The FODs' integral for each millimetre of fibre. Weights times `mu` can be compared between subjects.
  double mu = 0;
  std::size_t lobes = 0;
  std::size_t iterations = 0;
  /// Those that meet no lobe.
  std::uint64_t fibres_outside = 0;
  /// The squared gaps between the lobes' integrals and the fibres in them, as a share of those at the start.
  double misfit = 1;
};

/// SIFT2 (Smith and others, 2015): weights under which the fibres of a whole brain fill each lobe of the FODs
/// in proportion to its integral. `fod` holds MRtrix3's harmonics. Weights that the fibres have are ignored.
Weighting weigh_fibres(const FibreSource& fibres, const Image& fod, const Execution& execution = {});

inline constexpr std::uint32_t kMaxConnectomeLabel = 20'000;

struct Connection {
  /// Labels, with `low` ≤ `high`.
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  /// The sum of the fibres' weights, or their number where they have none.
  double strength = 0;

  bool operator==(const Connection&) const = default;
};

struct Connectome {
  /// Those that the image holds, rising, without 0.
  std::vector<std::uint32_t> labels;
  /// The pairs that some fibre joins, by `low` and then by `high`.
  std::vector<Connection> connections;
  std::uint64_t fibres = 0;
  /// Those with a label at both ends.
  std::uint64_t fibres_assigned = 0;
};

/// Each end of a fibre takes the label of the nearest labelled voxel whose centre lies within 4 mm.
/// `labels` holds whole numbers from 0, which is no label, to `kMaxConnectomeLabel`.
Connectome build_connectome(const FibreSource& fibres, const Image& labels, const Execution& execution = {});

}  // namespace tracta

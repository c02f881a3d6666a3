// Chooses among the fibres of a file as `tracts filter` does, fast enough to follow the hand.
#pragma once

#include <cstdint>
#include <vector>

#include "mri/tracts/measures.hpp"
#include "mri/tracts/selection.hpp"
#include "viewer/dti/even_sample.hpp"
#include "viewer/dti/fibre_message.hpp"
#include "viewer/dti/request_regions.hpp"

namespace tracta::viewer {

/// Of one file. They take 384 MiB, and 200,000 fibres of a brain have a third as many points.
inline constexpr std::size_t kMaxHeldPoints = std::size_t{1} << 25;
inline constexpr std::size_t kMaxHeldFibres = std::size_t{1} << 21;

/// What is asked of a fibre again and again.
struct FibreFacts {
  /// The corners of its box.
  Point low, high;
  double length_mm = 0;
  /// Of the map at its points.
  Moments values;
};

/// A file's fibres in memory: all of them, or an even sample where they are too many.
struct HeldFibres {
  HeldFibres(const FibreSource& source, std::size_t expected_points, const mri::MapSampler& map,
             const Execution& execution);
  std::size_t bytes() const;

  EvenSample sample{kMaxHeldPoints, kMaxHeldFibres};
  /// For each fibre of the sample.
  std::vector<FibreFacts> facts;
  /// In the file.
  std::uint64_t total = 0;
};

/// The fibres that were kept: how many, their means, and as many as can be drawn.
struct KeptFibres {
  explicit KeptFibres(std::size_t most_points) : drawn(most_points, most_points) {}
  void add(std::span<const Point> fibre, const FibreFacts& facts);

  FibreFigures figures;
  EvenSample drawn;
};

class Dissection {
 public:
  /// Only the lengths of `lengths` count. Throws UsageError for a seed region.
  Dissection(const RequestRegions& regions, const mri::SelectionOptions& lengths);

  /// Keeps the same fibres, and looks at every point of each.
  const mri::FibreSelection& selection() const { return selection_; }

  void choose(const HeldFibres& held, KeptFibres& kept, const Execution& execution) const;
  void choose(const FibreSource& source, const mri::MapSampler& map, KeptFibres& kept,
              const Execution& execution) const;

 private:
  bool keeps(std::span<const Point> fibre, const FibreFacts& facts) const;

  RequestRegions regions_;
  mri::FibreSelection selection_;
  mri::FibreSelection without_exclusions_;
};

}  // namespace tracta::viewer

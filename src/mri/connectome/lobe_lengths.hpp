// The length of each fibre in each lobe, as a sparse matrix of 4 bytes an entry.
#pragma once

#include <cstdint>
#include <vector>

#include "mri/connectome/lobes.hpp"
#include "mri/tracts/batches.hpp"

namespace tracta::mri {

/// A lobe's number, above a length in 8 bits. Zero is padding.
using LobeEntry = std::uint32_t;
inline constexpr unsigned kEntryLengthBits = 8;
inline constexpr std::uint32_t kLongestEntry = (1U << kEntryLengthBits) - 1;

constexpr std::uint32_t entry_lobe(LobeEntry entry) { return entry >> kEntryLengthBits; }
constexpr std::uint32_t entry_length(LobeEntry entry) { return entry & kLongestEntry; }

/// So many fibres lie side by side, one in each lane: row r of a slice has the r-th entry of each.
inline constexpr std::size_t kSliceFibres = 16;

/// Consecutive fibres, sorted by their number of entries so that slices need little padding.
struct FibreBlock {
  std::size_t slices() const { return slice_starts.size() - 1; }
  std::span<const LobeEntry> slice(std::size_t index) const {
    return std::span(entries).subspan(slice_starts[index], slice_starts[index + 1] - slice_starts[index]);
  }

  std::size_t first_fibre = 0;
  /// A place is a lane of a slice, counted through all the blocks.
  std::size_t first_place = 0;
  /// For each of its places that holds a fibre, that fibre's number within the block.
  std::vector<std::uint16_t> fibres;
  std::vector<std::size_t> slice_starts{0};
  std::vector<LobeEntry> entries;
};

struct LobeLengths {
  /// The unit of length in millimetres: the longest diagonal of a voxel is `kLongestEntry`.
  double unit = 0;
  std::vector<FibreBlock> blocks;
  /// For each lobe, the length of all the fibres in it, in units.
  std::vector<std::uint64_t> traffic;
  std::size_t fibres = 0;
  std::size_t places = 0;
  std::size_t fibres_outside = 0;
  /// Of all the fibres, in lobes or not, in millimetres.
  double whole_length = 0;
};

/// As in MRtrix3, a fibre's length and direction in a voxel are those of its chord.
LobeLengths measure_lobe_lengths(const FibreSource& source, const LobeMap& map, const Host& host);

}  // namespace tracta::mri

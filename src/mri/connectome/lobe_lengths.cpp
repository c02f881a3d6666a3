#include "mri/connectome/lobe_lengths.hpp"

#include <algorithm>
#include <numeric>

#include "base/math/algebra.hpp"
#include "mri/connectome/passages.hpp"
#include "mri/tracts/measures.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kBlockFibres = 128 * kSliceFibres;

/// The entries of some fibres, end to end.
struct EntryRows {
  std::size_t size() const { return starts.size() - 1; }
  std::span<const LobeEntry> row(std::size_t fibre) const {
    return std::span(entries).subspan(starts[fibre], starts[fibre + 1] - starts[fibre]);
  }
  void clear() {
    entries.clear();
    starts.assign(1, 0);
  }

  std::vector<LobeEntry> entries;
  std::vector<std::size_t> starts{0};
};

struct MeasuredBatch {
  struct Piece {
    VoxelLobes voxel;
    std::uint16_t axis;
    std::uint8_t length;
  };

  EntryRows rows;
  double whole_length = 0;
  /// These are here so that their memory is used again.
  std::vector<Passage> passages;
  std::vector<Piece> pieces;
};

double longest_diagonal(const Grid& grid) {
  double longest = 0;
  for (const Vec3& corner : {Vec3{1, 1, 1}, Vec3{-1, 1, 1}, Vec3{1, -1, 1}, Vec3{1, 1, -1}})
    longest = std::max(longest, norm(grid.voxel_to_world.linear * corner));
  return longest;
}

/// Each stage asks for the memory that the next one reads, since a fibre wanders where no hardware foresees.
void measure_fibre(const LobeMap& map, double unit, MeasuredBatch& batch) {
  const AxisMesh& mesh = AxisMesh::shared();
  for (const Passage& passage : batch.passages) __builtin_prefetch(&map.voxels[passage.voxel]);
  batch.pieces.clear();
  for (const Passage& passage : batch.passages) {
    const Vec3 chord = map.grid.voxel_to_world.linear * passage.chord;
    const double length = std::min<double>(norm(chord) * (1 / unit) + 0.5, kLongestEntry);
    if (!(length >= 1)) continue;
    const MeasuredBatch::Piece piece{map.voxels[passage.voxel],
                                     static_cast<std::uint16_t>(mesh.nearest(chord)),
                                     static_cast<std::uint8_t>(length)};
    __builtin_prefetch(map.place_of(piece.voxel, piece.axis));
    batch.pieces.push_back(piece);
  }
  for (const MeasuredBatch::Piece& piece : batch.pieces) {
    if (const std::uint32_t lobe = map.lobe_at(piece.voxel, piece.axis); lobe != 0)
      batch.rows.entries.push_back(lobe << kEntryLengthBits | piece.length);
  }
  batch.rows.starts.push_back(batch.rows.entries.size());
}

void add_block(const EntryRows& rows, LobeLengths& lengths) {
  FibreBlock& block = lengths.blocks.emplace_back();
  block.first_fibre = lengths.fibres - rows.size();
  block.first_place = lengths.places;
  block.fibres.resize(rows.size());
  std::iota(block.fibres.begin(), block.fibres.end(), 0);
  std::ranges::stable_sort(block.fibres, std::greater(), [&](auto fibre) { return rows.row(fibre).size(); });
  for (std::size_t place = 0; place < rows.size(); place += kSliceFibres)
    block.slice_starts.push_back(block.slice_starts.back() +
                                 kSliceFibres * rows.row(block.fibres[place]).size());
  block.entries.resize(block.slice_starts.back());
  for (std::size_t place = 0; place < rows.size(); ++place) {
    std::size_t at = block.slice_starts[place / kSliceFibres] + place % kSliceFibres;
    for (const LobeEntry entry : rows.row(block.fibres[place])) {
      block.entries[at] = entry;
      at += kSliceFibres;
    }
  }
  lengths.places += block.slices() * kSliceFibres;
}

}  // namespace

LobeLengths measure_lobe_lengths(const FibreSource& source, const LobeMap& map, const Host& host) {
  LobeLengths lengths{.unit = longest_diagonal(map.grid) / kLongestEntry,
                      .traffic = std::vector<std::uint64_t>(map.lobes.size())};
  const Affine world_to_voxel = inverse(map.grid.voxel_to_world);
  const auto measure = [&, unit = lengths.unit](const FibreBatch& batch, MeasuredBatch& measured) {
    measured.rows.clear();
    measured.whole_length = 0;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      measured.whole_length += fibre_length(batch.fibre(i), host.backend);
      measured.passages.clear();
      add_passages(map.grid, world_to_voxel, batch.fibre(i), host.backend, measured.passages);
      measure_fibre(map, unit, measured);
    }
  };
  EntryRows waiting;
  const auto collect = [&](const FibreBatch&, const MeasuredBatch& measured) {
    lengths.whole_length += measured.whole_length;
    for (std::size_t i = 0; i < measured.rows.size(); ++i) {
      const std::span<const LobeEntry> row = measured.rows.row(i);
      ++lengths.fibres;
      lengths.fibres_outside += row.empty() ? 1 : 0;
      for (const LobeEntry entry : row) {
        lengths.traffic[entry_lobe(entry)] += entry_length(entry);
      }
      waiting.entries.insert(waiting.entries.end(), row.begin(), row.end());
      waiting.starts.push_back(waiting.entries.size());
      if (waiting.size() < kBlockFibres) continue;
      add_block(waiting, lengths);
      waiting.clear();
    }
  };
  reduce_batches<MeasuredBatch>(source, host.execution, measure, collect);
  if (waiting.size() > 0) add_block(waiting, lengths);
  return lengths;
}

}  // namespace tracta::mri

// FODs as the trackers read them: a polynomial for each voxel that has one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/math/algebra.hpp"
#include "mri/fod/harmonics.hpp"
#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// A cell is a whole number of cache lines.
constexpr std::size_t fod_cell_floats(std::size_t degree) { return (harmonic_count(degree) + 15) / 16 * 16; }

/// What holds between eight neighbouring voxels' centres, in one word: the bits of a float that no amplitude
/// exceeds, whose lowest two are flags.
struct CubeBounds {
  /// One of the eight is empty.
  static constexpr std::uint32_t kHasEdge = 1;
  /// One of them is outside the mask, or the mask lies on another grid.
  static constexpr std::uint32_t kMayLeaveMask = 2;
  static constexpr std::uint32_t kFlags = kHasEdge | kMayLeaveMask;

  /// Of the space that the two cover.
  CubeBounds operator|(CubeBounds other) const {
    return {std::max(word, other.word) | ((word | other.word) & kFlags)};
  }
  float ceiling() const { return std::bit_cast<float>(word | kFlags); }
  bool has_edge() const { return (word & kHasEdge) != 0; }
  bool may_leave_mask() const { return (word & kMayLeaveMask) != 0; }

  std::uint32_t word = 0;
};

/// It reaches to the outer faces of its voxels, and beyond the outer centres it keeps their values.
struct FodField {
  /// In `cell_of` and `bounds`, of whole coordinates from −1 to the grid's size.
  std::size_t place(std::ptrdiff_t x, std::ptrdiff_t y, std::ptrdiff_t z) const {
    return static_cast<std::size_t>(x + 1) + static_cast<std::size_t>(y + 1) * row +
           static_cast<std::size_t>(z + 1) * slice;
  }
  const float* cell(std::size_t place) const {
    return cells.get() + cell_of[place] * fod_cell_floats(degree);
  }

  Grid grid;
  Affine world_to_voxel;
  /// Of the harmonics that were given.
  std::size_t given_degree = 0;
  /// Of the polynomials: the first of 8, 12 and 16 that holds them exactly.
  std::size_t degree = 0;
  /// The grid has a border of one voxel, which repeats its outer ones. These are the strides with it.
  std::size_t row = 0;
  std::size_t slice = 0;
  /// 0 for an empty voxel.
  std::vector<std::uint32_t> cell_of;
  /// Of the cube whose lowest corner is at each place.
  std::vector<CubeBounds> bounds;
  /// The amplitude along a unit vector in world axes is the sum of a cell's terms, in the order of
  /// `monomial_index`, each times xᵃ/a! · yᵇ/b! · zᶜ/c!. A derivative then just shifts the terms. Cell 0 is
  /// zero.
  std::shared_ptr<const float[]> cells;
};

/// `mask` is null for none.
FodField make_fod_field(const Image& fods, const Mask* mask, const Execution& execution);

}  // namespace tracta::mri

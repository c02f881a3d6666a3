#pragma once

#include <map>
#include <vector>

#include "dna/index/index_file.hpp"

namespace tracta::dna {

/// No piece has more.
inline constexpr u32 kMostVariants = 8192;

/// How an index finds the rows of a piece.
enum class Lookup {
  suffix_array,
  /// Each variant of the whole piece is searched by itself.
  fm_by_variants,
  /// Variants span only the piece's last bases, for the table. From there the search branches leftwards, on
  /// past the piece's start.
  fm_by_branching,
};

/// Cuts reads into pieces, for each length in the way that should cost the fewest memory accesses. Long reads
/// get one exact piece more than they may have mismatches. Short ones get fewer pieces, searched with errors.
/// Any plan finds the same hits.
class SeedPlans {
 public:
  SeedPlans(const PartShape& part, Lookup lookup, u32 mismatches);

  /// Its place in `plans()`. Both lists only ever grow.
  u32 plan_for(u32 read_length) {
    u32& place = places_[mismatches_ * (kPlannedBases + 1) + std::min(read_length, kPlannedBases)];
    if (place == 0) place = add_plan(std::min(read_length, kPlannedBases));
    return place;
  }

  /// For the plans that are asked for from now on. No more than it was made with.
  void allow(u32 mismatches) { mismatches_ = mismatches; }
  /// About how many memory accesses one strand of such a read takes in one part.
  double cost_for(u32 read_length) const {
    return cost_of(cheapest_plan(std::min(read_length, kPlannedBases)));
  }

  /// The first has no pieces.
  const std::vector<SeedPlan>& plans() const { return plans_; }
  const std::vector<u64>& variants() const { return variants_; }
  u32 seeds_of(u32 plan) const { return seeds_[plan]; }
  u32 mismatches() const { return mismatches_; }

 private:
  /// A longer read has its pieces within so many of its first bases.
  static constexpr u32 kPlannedBases = MOST_PIECES * PART_MARGIN;

  u32 add_plan(u32 length);
  SeedPlan cheapest_plan(u32 length) const;
  /// Within these bases of the read.
  Piece cheapest_piece(u32 start, u32 room, u32 errors) const;
  double cost_of(const Piece& piece) const;
  double cost_of(const SeedPlan& plan) const;
  u32 varied_bases(const Piece& piece) const;
  void list_variants(u64 variant, u32 from, u32 bases, u32 errors);

  PartShape part_;
  Lookup lookup_;
  u32 mismatches_;
  /// By mismatches and length.
  std::vector<u32> places_;
  std::vector<SeedPlan> plans_{{}};
  std::vector<u32> seeds_{0};
  std::vector<u64> variants_;
  /// By bases and errors.
  std::map<std::pair<u32, u32>, u32> first_variants_;
};

}  // namespace tracta::dna

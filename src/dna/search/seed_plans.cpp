#include "dna/search/seed_plans.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tracta::dna {
namespace {

/// Exact pieces of this length are rare enough in any genome.
constexpr u32 kAmplePiece = 24;
/// Each base cuts a seed's places by about this much. It is below 4 because genomes repeat themselves.
constexpr double kSelectivity = 3.7;

double with_exactly(u32 bases, u32 errors) {
  double ways = errors <= bases ? 1 : 0;
  for (u32 error = 0; error < errors; ++error) ways = ways * 3 * (bases - error) / (error + 1);
  return ways;
}

double with_at_most(u32 bases, u32 errors) {
  return with_exactly(bases, errors) + (errors > 0 ? with_at_most(bases, errors - 1) : 0);
}

}  // namespace

SeedPlans::SeedPlans(const PartShape& part, Lookup lookup, u32 mismatches)
    : part_(part),
      lookup_(lookup),
      mismatches_(mismatches),
      places_(std::size_t{mismatches + 1} * (kPlannedBases + 1)) {}

u32 SeedPlans::varied_bases(const Piece& piece) const {
  if (piece.errors == 0) return 0;
  return lookup_ == Lookup::fm_by_branching ? std::min(piece.length, part_.table_bits / 2) : piece.length;
}

double SeedPlans::cost_of(const Piece& piece) const {
  if (with_at_most(varied_bases(piece), piece.errors) > kMostVariants)
    return std::numeric_limits<double>::infinity();
  double places = part_.rows / std::pow(kSelectivity, piece.length);
  const double seeds = with_at_most(piece.length, piece.errors);
  if (lookup_ == Lookup::suffix_array) return seeds * (3 + places);

  // Each string that occurs costs a step, or without branching each row. Those that last to the read's start
  // are walked to a sample.
  const bool branches = lookup_ == Lookup::fm_by_branching;
  double cost = seeds * (branches ? 4 : 5 + places);
  double strings = seeds;
  for (u32 further = 1; further <= std::min(piece.start, 12U); ++further) {
    strings = 0;
    for (u32 errors = 0; errors <= piece.errors; ++errors)
      strings += with_exactly(piece.length, errors) * with_at_most(further, mismatches_ - errors);
    places /= kSelectivity;
    cost += strings * (branches ? 2 * std::min(1.0, places) : places);
  }
  return cost + strings * places * ROWS_PER_SAMPLE;
}

double SeedPlans::cost_of(const SeedPlan& plan) const {
  double cost = 0;
  for (const Piece& piece : std::span(plan.piece, plan.pieces)) cost += cost_of(piece);
  return cost;
}

Piece SeedPlans::cheapest_piece(u32 start, u32 room, u32 errors) const {
  if (errors == 0) return {start, std::min(room, PART_MARGIN), 0};
  // Variants must not share rows, so the index must tell all their bases apart.
  const u32 longest = std::min(room, lookup_ == Lookup::suffix_array ? kernels::resolved_bases(part_) : 20);
  const auto ending = [&](u32 length) { return Piece{start + room - length, length, errors}; };
  u32 length = longest;
  while (length > 1 &&
         (std::isinf(cost_of(ending(length))) || cost_of(ending(length - 1)) < cost_of(ending(length))))
    --length;
  return ending(length);
}

SeedPlan SeedPlans::cheapest_plan(u32 length) const {
  SeedPlan exact{mismatches_ + 1};
  for (u32 piece = 0; piece < exact.pieces; ++piece) {
    const u32 start = length * piece / exact.pieces;
    exact.piece[piece] = cheapest_piece(start, length * (piece + 1) / exact.pieces - start, 0);
  }
  if (mismatches_ == 0 || length >= kAmplePiece * exact.pieces) return exact;

  std::vector<SeedPlan> choices{{1, {cheapest_piece(0, length, mismatches_)}}};
  if (length >= exact.pieces) choices.push_back(exact);
  for (u32 cut = 1 + length / 4; cut < length - length / 4; ++cut) {
    for (u32 errors = 0; errors < mismatches_; ++errors) {
      choices.push_back(
          {2, {cheapest_piece(0, cut, errors), cheapest_piece(cut, length - cut, mismatches_ - 1 - errors)}});
    }
  }
  return std::ranges::min(choices, {}, [&](const SeedPlan& plan) { return cost_of(plan); });
}

void SeedPlans::list_variants(u64 variant, u32 from, u32 bases, u32 errors) {
  variants_.push_back(variant);
  for (u32 at = from; errors > 0 && at < bases; ++at) {
    for (u64 change = 1; change < 4; ++change)
      list_variants(variant | change << (62 - 2 * at), at + 1, bases, errors - 1);
  }
}

u32 SeedPlans::add_plan(u32 length) {
  SeedPlan plan = cheapest_plan(length);
  u32 seeds = 0;
  for (Piece& piece : std::span(plan.piece, plan.pieces)) {
    const u32 bases = varied_bases(piece);
    const auto [known, is_new] = first_variants_.try_emplace({bases, piece.errors}, variants_.size());
    if (is_new) list_variants(0, 0, bases, piece.errors);
    piece.first_variant = known->second;
    piece.variants = static_cast<u32>(with_at_most(bases, piece.errors));
    seeds += piece.variants;
  }
  plans_.push_back(plan);
  seeds_.push_back(seeds);
  return static_cast<u32>(plans_.size() - 1);
}

}  // namespace tracta::dna

#pragma once

#include "dna/search/seed_plans.hpp"

namespace tracta::dna {

/// A group of reads, packed for the search. It keeps its memory from one group to the next.
class Queries {
 public:
  explicit Queries(SeedPlans plans) : plans_(std::move(plans)), most_mismatches_(plans_.mismatches()) {}

  /// Takes the first of these reads, and as many more as keep its words and seeds within bounds.
  void pack(std::span<const std::string_view> letters);
  /// Plans the same reads anew, for no more mismatches than they were packed for. Those for whose number
  /// `is_left_out` is true get no seeds.
  template <class Predicate>
  void replan(u32 mismatches, Predicate is_left_out) {
    plans_.allow(mismatches);
    seeds_ = 0;
    for (u32 number = 0; number < reads_.size(); ++number) {
      PackedRead& read = reads_[number];
      read.plan = read.length == 0 || is_left_out(number) ? 0 : plans_.plan_for(read.length);
      seeds_ += plans_.seeds_of(read.plan);
    }
  }

  std::span<const PackedRead> reads() const { return reads_; }
  /// With one to spare, for the last window.
  std::span<const u64> words() const { return {words_.data(), used_words_ + 1}; }
  const SeedPlans& plans() const { return plans_; }
  /// Of one strand of every read.
  u64 seeds() const { return seeds_; }

  const PackedRead& read_of(u32 query) const { return reads_[query / 2]; }
  const SeedPlan& plan_of(u32 query) const { return plans_.plans()[read_of(query).plan]; }
  const u64* bases_of(u32 query) const { return words_.data() + kernels::query_word(read_of(query), query); }

 private:
  PackedRead pack_read(std::string_view letters);

  SeedPlans plans_;
  u32 most_mismatches_;
  std::vector<PackedRead> reads_;
  std::vector<u64> words_{0};
  std::size_t used_words_ = 0;
  u64 seeds_ = 0;
};

}  // namespace tracta::dna

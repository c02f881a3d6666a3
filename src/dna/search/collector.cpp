#include "dna/search/collector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/core/text.hpp"

namespace tracta::dna {

std::vector<u8> pam_bases(std::string_view pam) {
  // Each letter's place has a bit for A, C, G and T, from the lowest up.
  constexpr std::string_view kIupac = " acmgrsvtwyhkdbn";
  std::vector<u8> allowed;
  for (const char letter : lower_case(pam)) {
    const std::size_t bits = kIupac.find(letter == 'u' ? 't' : letter, 1);
    if (bits == std::string_view::npos || pam.size() > kMaxPamBases) {
      throw UsageError(fmt::format("A PAM is up to {} of the IUPAC letters ACGTURYSWKMBDHVN, not {}.",
                                   kMaxPamBases, excerpt(pam)));
    }
    allowed.push_back(static_cast<u8>(bits));
  }
  return allowed;
}

Collector::Collector(const IndexFile& file, const DnaSearchOptions& options, std::size_t most_hits)
    : file_(file),
      options_(options),
      pam_(pam_bases(options.pam)),
      most_hits_(most_hits),
      most_total_(options.drop_over > 0 ? options.drop_over : std::numeric_limits<u64>::max()) {}

void Collector::start(std::span<const PackedRead> reads) {
  reads_ = reads;
  totals_.assign(reads.size(), 0);
  held_.clear();
  room_ = most_hits_;
  is_full_ = false;
}

bool Collector::has_pam(bool is_reverse, u64 start, u64 end, std::size_t run) const {
  const u64 room = is_reverse ? start - file_.runs()[run].text_start : file_.run_end(run) - end;
  if (room < pam_.size()) return false;
  file_.need_text(is_reverse ? start - pam_.size() : end, pam_.size());
  for (std::size_t at = 0; at < pam_.size(); ++at) {
    const u32 base = is_reverse ? 3 - kernels::base_at(file_.text(), start - 1 - at)
                                : kernels::base_at(file_.text(), end + at);
    if ((pam_[at] >> base & 1) == 0) return false;
  }
  return true;
}

void Collector::add(u32 query, u64 start, u32 mismatches) {
  if (!wants(query)) return;
  // A bisection without branches, since no predictor could guess them.
  const std::span<const Run> runs = file_.runs();
  std::size_t run = 0;
  for (std::size_t left = runs.size(); left > 1; left -= left / 2)
    run += runs[run + left / 2].text_start <= start ? left / 2 : 0;

  const u32 read = query / 2;
  const u64 end = start + reads_[read].length;
  if (end > file_.run_end(run) || (!pam_.empty() && !has_pam(query % 2 != 0, start, end, run))) return;
  ++totals_[read];
  if (options_.count_only) return;
  held_.push_back({u64{mismatches} << 62 | start << 1 | query % 2, read, static_cast<u32>(run)});
  if (held_.size() > room_) make_room();
}

void Collector::make_room() {
  if (options_.max_hits > 0 || options_.drop_over > 0) settle();
  if (held_.size() <= room_ / 2) return;
  is_full_ = reads_.size() > 1;
  room_ = 2 * held_.size();
}

DnaReadResult Collector::result_of(u64 total) const {
  DnaReadResult result{.total = total, .dropped = total > most_total_};
  result.cut = !result.dropped && options_.max_hits > 0 && result.total > options_.max_hits;
  if (!result.dropped && !options_.count_only) result.listed = result.cut ? options_.max_hits : result.total;
  return result;
}

// A hit that would not be listed now never will be: later ones can only push it back, or out.
std::span<Collector::Held> Collector::put_first(std::span<Held> hits) const {
  const std::span kept = hits.first(result_of(totals_[hits.front().read]).listed);
  if (hits.size() > 1) {
    std::ranges::nth_element(hits, hits.begin() + std::ssize(kept), {}, &Held::key);
    std::ranges::sort(kept, {}, &Held::key);
  }
  return kept;
}

void Collector::settle() {
  if (held_.empty()) return;
  // Only a read by itself may have hits without bound, and those need no second copy.
  if (reads_.size() == 1) return held_.resize(put_first(held_).size());
  ends_.assign(reads_.size(), 0);
  for (const Held& hit : held_) ++ends_[hit.read];
  std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), std::size_t{0});
  by_read_.resize(held_.size());
  for (const Held& hit : held_) by_read_[ends_[hit.read]++] = hit;

  held_.clear();
  for (auto first = by_read_.begin(); first != by_read_.end();) {
    const auto end = by_read_.begin() + static_cast<std::ptrdiff_t>(ends_[first->read]);
    for (const Held& hit : put_first({first, end})) held_.push_back(hit);
    first = end;
  }
}

void Collector::finish(DnaHits& results) {
  settle();
  for (const u64 total : totals_) results.reads.push_back(result_of(total));
  if (held_.size() > most_hits_) results.hits.reserve(results.hits.size() + held_.size());
  for (const Held& hit : held_) {
    const Run& run = file_.runs()[hit.run];
    results.hits.push_back({.position = run.position + ((hit.key << 2 >> 3) - run.text_start),
                            .contig = static_cast<u32>(run.contig),
                            .mismatches = static_cast<u8>(hit.key >> 62),
                            .reverse = hit.key % 2 != 0});
  }
  if (held_.capacity() > 2 * most_hits_) held_ = std::vector<Held>();
}

}  // namespace tracta::dna

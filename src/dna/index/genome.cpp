#include "dna/index/genome.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "tracta/error.hpp"

namespace tracta::dna {

std::string_view Genome::name_of(u32 contig) const {
  const u64 start = contig > 0 ? contigs_[contig - 1].name_end : 0;
  return std::string_view(names_).substr(start, contigs_[contig].name_end - start);
}

u32& Genome::place_of(std::string_view name) {
  for (std::size_t at = std::hash<std::string_view>()(name);; ++at) {
    u32& place = by_name_[at & (by_name_.size() - 1)];
    if (place == 0 || name_of(place - 1) == name) return place;
  }
}

void Genome::start_contig(std::string_view name) {
  if (contigs_.size() == kMaxContigs) throw Error("The reference has more than 2^31 - 1 contigs. Split it.");
  if (name.empty()) throw UsageError("A contig needs a name.");
  if (2 * contigs_.size() >= by_name_.size()) {
    by_name_ = std::vector<u32>(std::max<std::size_t>(2, 2 * by_name_.size()));
    for (u32 contig = 0; contig < contigs_.size(); ++contig) place_of(name_of(contig)) = contig + 1;
  }
  u32& place = place_of(name);
  if (place != 0)
    throw UsageError(fmt::format("Two contigs are named {}. Give each its own name.", excerpt(name)));
  names_ += name;
  contigs_.push_back({0, names_.size()});
  place = static_cast<u32>(contigs_.size());
  is_in_run_ = false;
}

void Genome::append(std::string_view letters) {
  if (contigs_.empty()) throw UsageError("Start a contig before giving its letters.");
  for (std::size_t at = 0; at < letters.size();) {
    const PackedWord word = pack_word(letters, at);
    const auto known =
        static_cast<u32>(std::min<std::size_t>(std::countl_zero(word.unknown) / 2, letters.size() - at));
    const u32 taken = known > 0 ? known : static_cast<u32>(std::countl_one(word.unknown * 3) / 2);
    if (known > 0) append_bases(word.bases & kernels::leading(known), known);
    is_in_run_ = known > 0;
    contigs_.back().length += taken;
    at += taken;
  }
  bases_ += letters.size();
  if (text_bases_ > kMaxTextBases || runs_.size() > kMaxRuns)
    throw Error("The reference has more than 2^40 bases, or 2^32 - 1 stretches between N. Split it.");
}

void Genome::append_bases(u64 word, u32 count) {
  if (!is_in_run_) runs_.push_back({text_bases_, contigs_.size() - 1, contigs_.back().length});
  const u64 used = text_bases_ % 32;
  if (used == 0) {
    words_.push_back(word);
  } else {
    words_.back() |= word >> 2 * used;
    if (used + count > 32) words_.push_back(word << (64 - 2 * used));
  }
  text_bases_ += count;
}

u64 Genome::memory_bytes() const {
  const u64 in_deques =
      words_.size() * sizeof(u64) + contigs_.size() * sizeof(ContigRecord) + runs_.size() * sizeof(Run);
  // A deque spends a sixteenth on its own lists.
  return in_deques * 17 / 16 + names_.capacity() + by_name_.size() * sizeof(u32);
}

}  // namespace tracta::dna

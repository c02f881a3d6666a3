#include "dna/reference.hpp"

#include <algorithm>

#include "tracta/error.hpp"

namespace tracta::dna {

void Reference::start_contig(std::string_view name) {
  if (contigs_.size() == kMaxContigs) throw Error("The reference has more than 2^31 - 1 contigs. Split it.");
  names_ += name;
  contigs_.push_back({0, names_.size()});
  is_in_run_ = false;
}

void Reference::append(std::string_view letters) {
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

void Reference::append_bases(u64 word, u32 count) {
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

u64 Reference::memory_bytes() const {
  // The deque spends a sixteenth on its own lists.
  return words_.size() * sizeof(u64) * 17 / 16 + contigs_.capacity() * sizeof(ContigRecord) +
         runs_.capacity() * sizeof(Run) + names_.capacity();
}

}  // namespace tracta::dna

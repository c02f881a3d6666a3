// What `--device reference` runs. It shares no code with the tuned search, and uses nothing of an index but
// its letters, so it checks the suffix array or FM-index too.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dna/index/index_file.hpp"

namespace tracta::dna {

/// Of K + 1 pieces of a read with K mismatches, one has none. So each piece is looked up in a table of the
/// reference's words, and the read is compared letter by letter wherever one may lie.
class ReferenceSearch {
 public:
  /// Holds up to 11 bytes a base. `file` must outlive it.
  ReferenceSearch(const IndexFile& file, DnaSearchOptions options, const Execution& execution);

  /// Any number of threads may call it.
  DnaHits search(std::string_view read) const;

 private:
  /// The first `word_letters_` letters as a number in base 4, with `filler` for those that are missing.
  std::size_t word_number(std::string_view letters, char filler) const;
  /// Of the read as it lies on the forward strand. A hit comes once for each piece that fits.
  void add_hits(std::string_view letters, bool reverse, std::vector<DnaHit>& hits) const;
  bool has_pam(std::size_t start, std::size_t end, bool reverse) const;
  DnaHit hit_at(std::size_t start, unsigned mismatches, bool reverse) const;

  std::span<const Run> runs_;
  DnaSearchOptions options_;
  /// Each stretch of A, C, G and T, with an N before and after it.
  std::string text_;
  std::vector<std::size_t> run_starts_;
  std::size_t word_letters_ = 1;
  /// Every place in the text but those of N, ordered by the word that starts there.
  std::vector<std::size_t> places_;
  /// For each word, where its places start among those; and then their number.
  std::vector<std::size_t> first_place_;
};

}  // namespace tracta::dna

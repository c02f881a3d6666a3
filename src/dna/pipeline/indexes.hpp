// DNA indexes as files.
#pragma once

#include "base/core/outputs.hpp"
#include "base/io/byte_source.hpp"
#include "tracta/dna.hpp"

namespace tracta::dna {

/// Indexes a FASTA or FASTQ file, or standard input for `-`. Contigs without bases are left out, with a
/// warning. The caller commits `outputs`.
DnaIndexInfo index_reference(const Path& reference, const Path& index, const DnaIndexOptions& options,
                             Outputs& outputs, const Execution& execution);

/// Maps the file into memory.
DnaIndex open_dna_index(const Path& path);

/// An index that stays open for searches.
class MappedIndex {
 public:
  explicit MappedIndex(const Path& path);

  const Path& path() const { return path_; }

  /// Returns `job(index)`. Throws Error if the file was written into before or during that, since each of
  /// its blocks is checked only once.
  template <class Job>
  auto use(Job job) const {
    check_unchanged();
    auto result = job(index_);
    check_unchanged();
    return result;
  }

 private:
  void check_unchanged() const;

  Path path_;
  WriteWatch watch_;
  DnaIndex index_;
};

/// Whether a regular file starts as an index does.
bool is_dna_index(const Path& path);

}  // namespace tracta::dna

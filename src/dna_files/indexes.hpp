// DNA indexes as files.
#pragma once

#include "core/outputs.hpp"
#include "tracta/dna.hpp"

namespace tracta {

/// Indexes a FASTA or FASTQ file, or standard input for `-`. Contigs without bases are left out, with a
/// warning. The caller commits `outputs`.
DnaIndexInfo index_reference(const Path& reference, const Path& index, const DnaIndexOptions& options,
                             Outputs& outputs, const Execution& execution);

/// Maps the file into memory.
DnaIndex open_dna_index(const Path& path);

/// Whether a regular file starts as an index does.
bool is_dna_index(const Path& path);

}  // namespace tracta

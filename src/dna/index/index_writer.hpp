#pragma once

#include "dna/index/genome.hpp"

namespace tracta::dna {

using WriteBytes = std::function<void(std::span<const std::byte>)>;

/// The most memory that `write_index` takes for each base of a part.
double build_bytes_per_base(DnaIndexKind kind);

/// Cuts the text, which is not empty, into even parts of at most `part_bases`, and indexes one at a time.
DnaIndexInfo write_index(const Genome& genome, DnaIndexKind kind, u64 part_bases, const Execution& execution,
                         const WriteBytes& write);

}  // namespace tracta::dna

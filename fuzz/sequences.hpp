#pragma once

#include "fuzz/targets.hpp"

namespace tracta::fuzz {

/// FASTA or FASTQ, whose records are also written as hits.
void fuzz_sequences(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> sequence_seeds();

}  // namespace tracta::fuzz

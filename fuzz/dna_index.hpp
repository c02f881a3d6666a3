#pragma once

#include "fuzz/targets.hpp"

namespace tracta::fuzz {

/// An index whose checksum is first made to fit, so that the damage reaches the search.
void fuzz_dna_index(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> dna_index_seeds();

}  // namespace tracta::fuzz

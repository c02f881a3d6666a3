#pragma once

#include "fuzz/targets.hpp"

namespace tracta::fuzz {

/// Both take the MAT file unpacked, so that gzip's checksum hides nothing from the search.
void fuzz_fib(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> fib_seeds();

/// The bundles' names come first.
void fuzz_tt(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> tt_seeds();

}  // namespace tracta::fuzz

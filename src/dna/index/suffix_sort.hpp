#pragma once

#include <memory>

#include "dna/index/packed.hpp"
#include "tracta/execution.hpp"

namespace tracta::dna {

/// The words of zeros that must follow a text's last word.
inline constexpr u64 kSortPadding = 40;

/// The start of every suffix of a 2-bit text, in order, with a suffix before any that it is the start of.
/// Beside the result it needs half a byte a base. No repeat makes it take more than n log n steps.
std::shared_ptr<u32[]> sort_suffixes(const u64* text, u32 bases, const Execution& execution);

}  // namespace tracta::dna

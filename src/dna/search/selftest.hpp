#pragma once

#include "base/device/selftest.hpp"

namespace tracta::dna {

/// Enough for even an FM-index to be several times the largest cache of a GPU, or with 0 of a CPU. Fewer
/// where the GPU's or the host's memory would not hold them.
std::uint64_t benchmark_bases(std::uint64_t gpu_memory_bytes);

/// The benchmarks search a random reference of so many bases.
SelfTests dna_selftests(std::uint64_t bases);

}  // namespace tracta::dna

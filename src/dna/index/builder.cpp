#include <fmt/format.h>

#include <algorithm>

#include "base/core/address_space.hpp"
#include "base/core/progress.hpp"
#include "base/core/usable_memory.hpp"
#include "dna/index/index_writer.hpp"
#include "tracta/error.hpp"

namespace tracta {

struct DnaIndexBuilder::State {
  DnaIndexOptions options;
  Execution execution;
  dna::Genome genome;

  /// The most bases that a part may own, beside the reference itself. Throws Error if that is too few.
  std::uint64_t part_bases() const {
    constexpr std::uint64_t kProgramBytes = std::uint64_t{32} << 20;
    constexpr std::uint64_t kLeastPartBases = 4096;
    const std::uint64_t limit = options.memory_bytes;
    const std::uint64_t held = genome.memory_bytes() + std::min(kProgramBytes, limit / 2);
    const auto rows = static_cast<std::uint64_t>(static_cast<double>(limit - std::min(limit, held)) /
                                                 dna::build_bytes_per_base(options.kind));
    const std::uint64_t bases =
        std::min(rows - std::min<std::uint64_t>(rows, 2 * PART_MARGIN), dna::kMaxPartBases);
    if (bases < kLeastPartBases || bases * dna::kMaxParts < genome.text_bases()) {
      throw Error(
          fmt::format("A memory limit of {} bytes is too little for this reference: the {} bases and {} "
                      "contigs read so far take {} to hold. "
                      "Allow 64 MiB, half a byte a base, and for each contig or gap of N 64 bytes and twice "
                      "its name. With 6 bytes a base "
                      "the index is one part, and the fastest.",
                      limit, genome.bases(), genome.contigs().size(), genome.memory_bytes()));
    }
    return bases;
  }
};

DnaIndexBuilder::DnaIndexBuilder(const DnaIndexOptions& options, const Execution& execution)
    : state_(std::make_unique<State>(State{options, execution})) {
  state_->options.memory_bytes =
      std::min(options.memory_bytes > 0 ? options.memory_bytes : tracta::usable_memory_bytes() / 4 * 3,
               spare_address_space());
}

DnaIndexBuilder::~DnaIndexBuilder() = default;

void DnaIndexBuilder::start_contig(std::string_view name) { state_->genome.start_contig(name); }

void DnaIndexBuilder::append(std::string_view letters) {
  throw_if_cancelled(state_->execution);
  state_->genome.append(letters);
  // Refuses now what could not be indexed at the end.
  state_->part_bases();
}

DnaIndexInfo DnaIndexBuilder::finish(const std::function<void(std::span<const std::byte>)>& write) {
  if (state_->genome.text_bases() == 0)
    throw Error("The reference has no A, C, G or T, so there is nothing to index. Check that it is DNA.");
  return dna::write_index(state_->genome, state_->options.kind, state_->part_bases(), state_->execution,
                          write);
}

}  // namespace tracta

#include <algorithm>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "dna/search/index_state.hpp"

namespace tracta::dna {

bool starts_like_dna_index(std::span<const std::byte> start) {
  const auto magic = std::as_bytes(std::span(kIndexMagic));
  return start.size() >= magic.size() && std::ranges::equal(start.first(magic.size()), magic);
}

}  // namespace tracta::dna

namespace tracta {

std::shared_ptr<const dna::ResidentIndex> DnaIndex::State::on(const std::shared_ptr<Device>& device,
                                                              std::uint64_t largest_buffer_bytes,
                                                              const Execution& execution) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const dna::ResidentIndex>& resident = residents_[device.get()];
  if (!resident) {
    file.verify(execution);
    resident = std::make_shared<dna::ResidentIndex>(
        file, device, largest_buffer_bytes > 0 ? largest_buffer_bytes : device->info().largest_buffer_bytes);
  }
  return resident;
}

DnaIndex::DnaIndex(std::shared_ptr<const std::byte> bytes, std::uint64_t size, std::string name)
    : state_(std::make_shared<State>(std::move(bytes), size, std::move(name))) {}

const DnaIndexInfo& DnaIndex::info() const { return state_->file.info(); }

std::span<const DnaContig> DnaIndex::contigs() const { return state_->file.contigs(); }

void DnaIndex::read_bases(std::uint32_t contig, std::uint64_t position, std::span<char> letters) const {
  state_->file.read_bases(contig, position, letters);
}

void DnaIndex::verify(const Execution& execution) const { state_->file.verify(execution); }

DnaHits DnaIndex::search(std::span<const std::string_view> reads, const DnaSearchOptions& options,
                         const Execution& execution) const {
  dna::DnaSearch search(*this, options, execution, {reads.size(), reads});
  const std::size_t batch_reads =
      std::clamp<std::size_t>(reads.size() / search.workers(), 1, search.batch_reads());
  const std::size_t batches = divided_upwards(reads.size(), batch_reads);
  DnaHits all{.reads = std::vector<DnaReadResult>(reads.size())};
  std::vector<std::vector<DnaHit>> hits(batches);
  Progress progress(execution, "Searching", reads.size());
  parallel_for(search.workers(), batches, [&](std::size_t batch, unsigned worker) {
    const std::size_t first = batch * batch_reads;
    search.search(worker, reads.subspan(first, std::min(batch_reads, reads.size() - first)),
                  [&](std::size_t first_read, const DnaHits& piece) {
                    std::ranges::copy(piece.reads, &all.reads[first + first_read]);
                    hits[batch].insert(hits[batch].end(), piece.hits.begin(), piece.hits.end());
                    progress.advance(piece.reads.size());
                  });
  });
  std::size_t total = 0;
  for (const std::vector<DnaHit>& batch : hits) total += batch.size();
  all.hits.reserve(total);
  for (std::vector<DnaHit>& batch : hits) {
    all.hits.insert(all.hits.end(), batch.begin(), batch.end());
    batch = std::vector<DnaHit>();
  }
  return all;
}

}  // namespace tracta

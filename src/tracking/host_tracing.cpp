#include "tracking/host_tracing.hpp"

#include <algorithm>
#include <vector>

#include "core/progress.hpp"
#include "core/threads.hpp"

namespace tracta {
namespace {

/// Large, so that few lanes idle at a chunk's end, but small enough to bound memory and to share out.
std::uint64_t seeds_per_chunk(const TraceJob& job, unsigned workers) {
  constexpr std::uint64_t kMaxChunkSteps = 2'000'000;
  const std::uint64_t share = std::clamp<std::uint64_t>(job.seeds / (4 * workers), 128, 1024);
  return std::clamp<std::uint64_t>(kMaxChunkSteps / (job.join.max_steps + 1), 1, share);
}

struct SeedChunk {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  FibreBatch fibres;
  std::vector<std::uint32_t> seed_of_fibre;
};

}  // namespace

TrackSummary trace_on_host(const TraceJob& job, const TraceHalves& trace, const FibreSink& sink,
                           const Execution& execution) {
  const std::uint64_t chunk_seeds = seeds_per_chunk(job, thread_count(execution));
  const auto workers =
      static_cast<unsigned>(std::min<std::uint64_t>(thread_count(execution), job.seeds / chunk_seeds + 1));
  std::vector<SeedChunk> chunks(pipeline_slots(workers));
  std::vector<Halves> scratch(workers);
  Progress progress(execution, "Tracking", job.select > 0 ? job.select : job.seeds);
  TrackSummary summary;
  std::uint64_t next_seed = 0;

  const auto claim = [&](std::size_t slot) {
    chunks[slot].first = next_seed;
    chunks[slot].count = std::min(chunk_seeds, job.seeds - next_seed);
    next_seed += chunks[slot].count;
    return chunks[slot].count > 0;
  };
  const auto compute = [&](std::size_t slot, unsigned worker) {
    throw_if_cancelled(execution);
    SeedChunk& chunk = chunks[slot];
    std::vector<Point> seeds(chunk.count);
    for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = job.seeder(chunk.first + i);
    trace(seeds, scratch[worker]);
    join_halves(scratch[worker], job.join, chunk.fibres, chunk.seed_of_fibre);
  };
  const auto deliver = [&](std::size_t slot) {
    SeedChunk& chunk = chunks[slot];
    const bool enough = job.select > 0 && summary.fibres + chunk.fibres.size() >= job.select;
    if (enough) {
      const std::size_t kept = job.select - summary.fibres;
      chunk.fibres.offsets.resize(kept + 1);
      chunk.fibres.points.resize(chunk.fibres.offsets.back());
      chunk.count = chunk.seed_of_fibre[kept - 1] + 1;
    }
    summary.seeds += chunk.count;
    summary.fibres += chunk.fibres.size();
    summary.points += chunk.fibres.points.size();
    if (chunk.fibres.size() > 0) sink(chunk.fibres);
    progress.advance(job.select > 0 ? chunk.fibres.size() : chunk.count);
    return !enough;
  };
  run_pipeline(workers, {claim, compute, deliver});
  return summary;
}

}  // namespace tracta

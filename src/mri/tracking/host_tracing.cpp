#include "mri/tracking/host_tracing.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/core/shard.hpp"
#include "base/core/threads.hpp"

namespace tracta::mri {
namespace {

/// Large, so that few lanes idle at a chunk's end, but small enough to bound memory and to share out.
std::uint64_t seeds_per_chunk(const TraceJob& job, unsigned workers) {
  constexpr std::uint64_t kMaxChunkSteps = 2'000'000;
  const std::uint64_t share = std::clamp<std::uint64_t>(job.seeds / (4 * workers), 128, 1024);
  return std::clamp<std::uint64_t>(kMaxChunkSteps / (job.join.max_steps + 1), 1, share);
}

void trace_chunk(const TraceJob& job, const TraceHalves& trace, Halves& scratch, SeedChunk& chunk) {
  std::vector<Point> seeds(chunk.count);
  for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = job.seeder(job.first_seed + chunk.first + i);
  trace(job.first_seed + chunk.first, seeds, scratch);
  join_halves(scratch, job.join, chunk.fibres, chunk.seed_of_fibre);
}

}  // namespace

TraceJob trace_job(const TrackOptions& options, const Grid& field, const Mask* mask) {
  // So that a length that is a whole number of steps is not lost to rounding.
  constexpr double kSlack = 1e-6;
  const double step = options.step_mm;
  const auto max_steps = static_cast<std::uint32_t>(options.max_length_mm / step + kSlack);
  const auto min_steps =
      static_cast<std::uint32_t>(std::max(1.0, std::ceil(options.min_length_mm / step - kSlack)));
  // A tensor's step is shortened to suit the regions instead.
  const auto tested = options.algorithm == Algorithm::tensor ? RegionFilter::Tested::points
                                                             : RegionFilter::Tested::points_and_long_steps;
  const Share seeds = share_of(options.shard, seed_count(options));
  return {make_seeder(options, field, mask),
          seeds.size(),
          options.select,
          {min_steps,
           max_steps,
           {options.include, options.exclude, tested},
           options.algorithm == Algorithm::probabilistic ? options.min_length_mm : 0},
          options.include,
          options.exclude,
          seeds.first};
}

void stream_fibres(const TraceJob& job, unsigned workers, std::uint64_t chunk_seeds,
                   const std::function<void(SeedChunk&, unsigned worker)>& compute, const FibreSink& sink,
                   const Execution& execution, TrackSummary& summary) {
  if (job.select > 0 && summary.fibres == job.select) return;
  std::vector<SeedChunk> chunks(pipeline_slots(workers));
  Progress progress(execution, "Tracking",
                    job.select > 0 ? job.select - summary.fibres : job.seeds - summary.seeds);
  std::uint64_t next_seed = summary.seeds;

  const auto claim = [&](std::size_t slot) {
    chunks[slot].first = next_seed;
    chunks[slot].count = std::min(chunk_seeds, job.seeds - next_seed);
    next_seed += chunks[slot].count;
    return chunks[slot].count > 0;
  };
  const auto fill = [&](std::size_t slot, unsigned worker) {
    throw_if_cancelled(execution);
    compute(chunks[slot], worker);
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
  run_pipeline(workers, {claim, fill, deliver});
}

void trace_on_host(const TraceJob& job, const TraceHalves& trace, const FibreSink& sink,
                   const Execution& execution, TrackSummary& summary) {
  const std::uint64_t chunk_seeds = seeds_per_chunk(job, thread_count(execution));
  const auto workers =
      static_cast<unsigned>(std::min<std::uint64_t>(thread_count(execution), job.seeds / chunk_seeds + 1));
  std::vector<Halves> scratch(workers);
  const auto compute = [&](SeedChunk& chunk, unsigned worker) {
    trace_chunk(job, trace, scratch[worker], chunk);
  };
  stream_fibres(job, workers, chunk_seeds, compute, sink, execution, summary);
}

void trace_large_chunk_on_host(const TraceJob& job, const TraceHalves& trace, SeedChunk& chunk,
                               const Execution& execution) {
  const unsigned workers = thread_count(execution);
  const std::uint64_t part_seeds = seeds_per_chunk(job, workers);
  std::vector<SeedChunk> parts(divided_upwards(chunk.count, part_seeds));
  std::vector<Halves> scratch(workers);
  parallel_for(workers, parts.size(), [&](std::size_t index, unsigned worker) {
    throw_if_cancelled(execution);
    parts[index].first = chunk.first + index * part_seeds;
    parts[index].count = std::min(part_seeds, chunk.count - index * part_seeds);
    trace_chunk(job, trace, scratch[worker], parts[index]);
  });
  chunk.fibres.clear();
  chunk.seed_of_fibre.clear();
  for (const SeedChunk& part : parts) {
    for (std::size_t i = 0; i < part.fibres.size(); ++i) {
      const std::span<const Point> fibre = part.fibres.fibre(i);
      chunk.fibres.points.insert(chunk.fibres.points.end(), fibre.begin(), fibre.end());
      chunk.fibres.end_fibre();
      chunk.seed_of_fibre.push_back(static_cast<std::uint32_t>(part.first - chunk.first) +
                                    part.seed_of_fibre[i]);
    }
  }
}

}  // namespace tracta::mri

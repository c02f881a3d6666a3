#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "mri/tracking/halves.hpp"
#include "mri/tracking/seeding.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

struct TraceJob {
  Seeder seeder;
  std::uint64_t seeds;
  /// Stop at this many fibres, unless it is 0.
  std::uint64_t select;
  JoinRules join;
  /// The regions of `join.filter`.
  std::span<const Region> include;
  std::span<const Region> exclude;
  /// The seeder's index for the job's seed 0.
  std::uint64_t first_seed = 0;
};

/// `options` have all their lengths, and must outlive the job.
TraceJob trace_job(const TrackOptions& options, const Grid& field, const Mask* mask);

/// `first` is the seeder's index of the first of the seeds.
using TraceHalves = std::function<void(std::uint64_t first, std::span<const Point> seeds, Halves& halves)>;

struct SeedChunk {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  FibreBatch fibres;
  /// Counted from `first`.
  std::vector<std::uint32_t> seed_of_fibre;
};

/// Has the workers fill chunks of seeds with `compute`, and feeds the sink in order. It starts from the seed
/// `summary.seeds`, and keeps the summary's counts to what the sink has had, also when it throws.
void stream_fibres(const TraceJob& job, unsigned workers, std::uint64_t chunk_seeds,
                   const std::function<void(SeedChunk&, unsigned worker)>& compute, const FibreSink& sink,
                   const Execution& execution, TrackSummary& summary);

/// The same on the host's threads.
void trace_on_host(const TraceJob& job, const TraceHalves& trace, const FibreSink& sink,
                   const Execution& execution, TrackSummary& summary);

/// Fills a chunk of a device's size, on all the host's threads.
void trace_large_chunk_on_host(const TraceJob& job, const TraceHalves& trace, SeedChunk& chunk,
                               const Execution& execution);

}  // namespace tracta::mri

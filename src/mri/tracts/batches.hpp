#pragma once

#include <functional>
#include <vector>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "tracta/fibres.hpp"

namespace tracta::mri {

using tracta::FibreSource;

/// Runs `compute` on many batches at once, and `collect` on each of its results in order, so the
/// number of threads changes no sum. A `Result` is used again for a later batch.
template <class Result, class Compute, class Collect>
void reduce_batches(const FibreSource& source, const Execution& execution, Compute compute, Collect collect) {
  const unsigned workers = thread_count(execution);
  std::vector<FibreBatch> batches(pipeline_slots(workers));
  std::vector<Result> results(batches.size());
  run_pipeline(workers,
               {.read =
                    [&](std::size_t slot) {
                      throw_if_cancelled(execution);
                      return source(batches[slot]);
                    },
                .compute = [&](std::size_t slot, unsigned) { compute(batches[slot], results[slot]); },
                .write =
                    [&](std::size_t slot) {
                      collect(batches[slot], results[slot]);
                      return true;
                    }});
}

}  // namespace tracta::mri

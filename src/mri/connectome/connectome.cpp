#include "mri/connectome/connectome.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/core/failure.hpp"
#include "base/core/text.hpp"
#include "base/device/cpu_backend.hpp"
#include "mri/tracts/weights.hpp"

namespace tracta::mri {
namespace {

struct AssignedBatch {
  /// One for each fibre that has two labels.
  std::vector<Connection> joined;
  bool has_ends = false;
  /// Whether an end lies in the labels' grid, or has a label.
  bool is_near = false;
};

}  // namespace

Connectome connect_labels(const FibreSource& source, const LabelFinder& finder, std::string_view labels,
                          const Execution& execution) {
  const CpuBackend backend = choose_cpu_backend(execution);
  const auto assign = [&](const FibreBatch& batch, AssignedBatch& assigned) {
    assigned.joined.clear();
    assigned.has_ends = assigned.is_near = false;
    const auto label_of = [&](const Point& end) { return finder.label_near(end, backend); };
    const auto is_near = [&](const Point& end) { return finder.is_in_grid(end) || label_of(end) != 0; };
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (batch.fibre(i).empty()) continue;
      finder.prefetch(batch.fibre(i).front());
      finder.prefetch(batch.fibre(i).back());
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::span<const Point> fibre = batch.fibre(i);
      if (fibre.empty()) continue;
      assigned.has_ends = true;
      assigned.is_near = assigned.is_near || is_near(fibre.front()) || is_near(fibre.back());
      const std::uint32_t first = label_of(fibre.front());
      const std::uint32_t last = first != 0 ? label_of(fibre.back()) : 0;
      if (last != 0)
        assigned.joined.push_back({std::min(first, last), std::max(first, last), batch.weight(i)});
    }
  };

  Connectome result{.labels = finder.labels()};
  std::unordered_map<std::uint32_t, double> strengths;
  constexpr std::uint32_t kRow = kMaxConnectomeLabel + 1;
  bool has_ends = false, is_near = false;
  reduce_batches<AssignedBatch>(source, execution, assign,
                                [&](const FibreBatch& batch, const auto& assigned) {
                                  result.fibres += batch.size();
                                  result.fibres_assigned += assigned.joined.size();
                                  has_ends |= assigned.has_ends;
                                  is_near |= assigned.is_near;
                                  for (const Connection& one : assigned.joined)
                                    strengths[one.low * kRow + one.high] += one.strength;
                                });
  constexpr std::string_view kCure =
      "Check that the labels lie in the fibres' space, and register them if not";
  if (has_ends && !is_near) throw file_error(labels, "no fibre ends within its grid", kCure);
  if (10 * result.fibres_assigned < result.fibres) {
    warn(execution,
         fmt::format("{}: only {} of {} end near a label at both ends. {}.", labels,
                     with_commas(result.fibres_assigned), count_of(result.fibres, "fibre"), kCure));
  }

  for (const auto& [pair, strength] : strengths)
    result.connections.push_back({pair / kRow, pair % kRow, strength});
  std::ranges::sort(result.connections, {}, [](const Connection& one) { return one.low * kRow + one.high; });
  return result;
}

}  // namespace tracta::mri

namespace tracta {

Connectome build_connectome(const FibreSource& fibres, const Image& labels, const Execution& execution) {
  return mri::connect_labels(mri::validated(fibres), mri::LabelFinder(labels, "labels"), "labels", execution);
}

}  // namespace tracta

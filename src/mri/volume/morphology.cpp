#include "mri/volume/morphology.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// Replaces each byte of `result` with `combine` of itself and that voxel's two neighbours in `source`.
template <class Combine>
void combine_along(std::size_t axis, const Mask& source, Bytes& result, Combine combine) {
  const auto& size = source.grid.size;
  const std::size_t step = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
  const std::size_t line = step * size[axis];
  for (std::size_t start = 0; start < result.size(); start += line) {
    const auto apply = [&](std::size_t first, std::size_t count, std::size_t back, std::size_t ahead) {
      std::uint8_t* const to = result.data() + start + first;
      const std::uint8_t* const before = source.inside.data() + start + first - back;
      const std::uint8_t* const after = source.inside.data() + start + first + ahead;
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i)
        to[i] = static_cast<std::uint8_t>(combine(to[i], before[i], after[i]));
    };
    if (size[axis] == 1) {
      apply(0, step, 0, 0);
      continue;
    }
    apply(0, step, 0, step);
    apply(step, line - 2 * step, step, step);
    apply(line - step, step, step, 0);
  }
}

template <class Combine>
Mask combine_neighbours(const Mask& mask, std::array<bool, 3> axes, Combine combine) {
  Mask result = mask;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (axes[axis]) combine_along(axis, mask, result.inside, combine);
  }
  return result;
}

/// The connected parts of the voxels that hold one value, found on runs along the first axis.
class Components {
 public:
  struct Run {
    std::size_t row;
    std::size_t begin;
    std::size_t end;
  };

  Components(const Mask& mask, std::uint8_t value) {
    const auto [width, height, depth] = mask.grid.size;
    for (std::size_t row = 0; row < height * depth; ++row) {
      const std::uint8_t* const bytes = &mask.inside[row * width];
      const auto find = [&, width = width](std::size_t from, int wanted) {
        const void* const found = std::memchr(bytes + from, wanted, width - from);
        return found == nullptr ? width
                                : static_cast<std::size_t>(static_cast<const std::uint8_t*>(found) - bytes);
      };
      for (std::size_t x = find(0, value); x < width; x = find(runs_.back().end, value)) {
        parents_.push_back(runs_.size());
        runs_.push_back({row, x, find(x, 1 - value)});
      }
      row_starts_.push_back(runs_.size());
      if (row % height > 0) join_rows(row, row - 1);
      if (row >= height) join_rows(row, row - height);
    }
  }

  const std::vector<Run>& runs() const { return runs_; }

  /// The first run of this run's part.
  std::size_t part(std::size_t run) {
    while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
    return run;
  }

 private:
  void join_rows(std::size_t row, std::size_t other) {
    for (std::size_t a = row_starts_[row], b = row_starts_[other];
         a < row_starts_[row + 1] && b < row_starts_[other + 1];) {
      if (runs_[a].begin < runs_[b].end && runs_[b].begin < runs_[a].end) {
        const std::size_t part_a = part(a);
        const std::size_t part_b = part(b);
        parents_[std::max(part_a, part_b)] = std::min(part_a, part_b);
      }
      ++(runs_[a].end < runs_[b].end ? a : b);
    }
  }

  std::vector<Run> runs_;
  std::vector<std::size_t> parents_;
  std::vector<std::size_t> row_starts_{0};
};

void fill_run(Mask& mask, const Components::Run& run, std::uint8_t value) {
  std::fill_n(&mask.inside[run.row * mask.grid.size[0] + run.begin], run.end - run.begin, value);
}

}  // namespace

Mask majority(Mask mask) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Bytes sums = mask.inside;
    combine_along(axis, mask, sums, [](auto own, auto before, auto after) { return own + before + after; });
    mask.inside = std::move(sums);
  }
  std::uint8_t* const votes = mask.inside.data();
  const std::size_t voxels = mask.inside.size();
#pragma omp simd
  for (std::size_t i = 0; i < voxels; ++i) votes[i] = votes[i] > 27 / 2 ? 1 : 0;
  return mask;
}

Mask eroded(const Mask& mask, std::array<bool, 3> axes) {
  return combine_neighbours(mask, axes,
                            [](auto own, auto before, auto after) { return own & before & after; });
}

Mask dilated(const Mask& mask, std::array<bool, 3> axes) {
  return combine_neighbours(mask, axes,
                            [](auto own, auto before, auto after) { return own | before | after; });
}

Mask grown(Mask mask, double millimetres) {
  constexpr int kMostRounds = 16;
  const Vec3 sides = voxel_size(mask.grid);
  for (int round = 0; round < kMostRounds; ++round) {
    std::array<bool, 3> axes{};
    for (std::size_t axis = 0; axis < 3; ++axis)
      axes[axis] = (round + 0.5) * sides[axis] < std::abs(millimetres);
    if (std::ranges::count(axes, true) > 0) mask = (millimetres > 0 ? dilated : eroded)(mask, axes);
  }
  return mask;
}

Mask main_components(Mask mask, double share) {
  Components components(mask, 1);
  const auto& runs = components.runs();
  std::vector<double> voxels(runs.size());
  double most = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    double& count = voxels[components.part(run)];
    count += static_cast<double>(runs[run].end - runs[run].begin);
    most = std::max(most, count);
  }
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (voxels[components.part(run)] < share * most) fill_run(mask, runs[run], 0);
  }
  return mask;
}

Mask with_holes_filled(Mask mask, const Mask& solid) {
  Components components(mask, 0);
  const auto& runs = components.runs();
  const auto& size = mask.grid.size;
  // A single slice has its edge round it, and not on its faces.
  const auto at_edge = [&](std::size_t axis, std::size_t first, std::size_t end) {
    return size[axis] > 1 && (first == 0 || end == size[axis]);
  };
  std::vector<bool> outside(runs.size());
  std::vector<bool> leaves_solid(runs.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const std::size_t y = runs[run].row % size[1];
    const std::size_t z = runs[run].row / size[1];
    if (at_edge(0, runs[run].begin, runs[run].end) || at_edge(1, y, y + 1) || at_edge(2, z, z + 1)) {
      outside[components.part(run)] = true;
    }
    if (std::memchr(&solid.inside[runs[run].row * size[0] + runs[run].begin], 0,
                    runs[run].end - runs[run].begin))
      leaves_solid[components.part(run)] = true;
  }
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const std::size_t part = components.part(run);
    if (!outside[part] || !leaves_solid[part]) fill_run(mask, runs[run], 1);
  }
  return mask;
}

}  // namespace tracta::mri

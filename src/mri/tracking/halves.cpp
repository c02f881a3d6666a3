#include "mri/tracking/halves.hpp"

#include <algorithm>

#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

bool is_shorter(std::span<const Point> fibre, double length_mm) {
  for (std::size_t i = 1; i < fibre.size() && length_mm > 0; ++i)
    length_mm -= norm(to_vec3(fibre[i]) - to_vec3(fibre[i - 1]));
  return length_mm > 0;
}

}  // namespace

void join_halves(const Halves& halves, const JoinRules& rules, FibreBatch& fibres,
                 std::vector<std::uint32_t>& seeds) {
  std::size_t most_points = 0;
  for (const Halves::Half& half : halves.halves) most_points += half.points;
  // Growing without clearing first spares zeroing what the last batch already used.
  fibres.points.resize(most_points);
  fibres.offsets.assign(1, 0);
  seeds.clear();
  const std::size_t stride = halves.stride;
  for (std::size_t seed = 0; seed < halves.halves.size() / 2; ++seed) {
    const Halves::Half& forward = halves.halves[2 * seed];
    const Halves::Half& backward = halves.halves[2 * seed + 1];
    if (forward.points == 0) continue;
    const std::uint32_t reach = forward.points - 1;
    const std::uint32_t back = std::min(std::max(backward.points, 1U) - 1,
                                        rules.max_steps - std::min(reach, (rules.max_steps + 1) / 2));
    const std::uint32_t ahead = std::min(reach, rules.max_steps - back);
    if (back + ahead < rules.min_steps) continue;

    Point* const fibre = fibres.points.data() + fibres.offsets.back();
    const Point* const points = halves.points.data();
    for (std::size_t step = 1; step <= back; ++step)
      fibre[back - step] = points[backward.first + step * stride];
    for (std::size_t step = 0; step <= ahead; ++step)
      fibre[back + step] = points[forward.first + step * stride];
    const std::size_t count = std::size_t{back} + ahead + 1;
    if (is_shorter({fibre, count}, rules.min_length_mm) || !rules.filter.keeps({fibre, count})) continue;
    fibres.offsets.push_back(fibres.offsets.back() + count);
    seeds.push_back(static_cast<std::uint32_t>(seed));
  }
  fibres.points.resize(fibres.offsets.back());
}

}  // namespace tracta::mri

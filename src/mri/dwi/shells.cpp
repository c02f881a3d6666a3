#include "mri/dwi/shells.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/dwi/gradients.hpp"

namespace tracta::mri {

void add_if_new_axis(std::vector<Vec3>& axes, const Vec3& direction) {
  constexpr double kSameAxisCosine = 0.9986;
  const auto is_same = [&](const Vec3& axis) { return std::abs(dot(axis, direction)) > kSameAxisCosine; };
  if (std::ranges::none_of(axes, is_same)) axes.push_back(direction);
}

std::vector<Shell> shells_of(std::span<const Gradient> gradients) {
  // Scanners scatter a shell's b-values by a few percent.
  constexpr double kShellGap = 80;
  // Where b rises in small steps, as in spectrum imaging, no gap would ever end a shell.
  constexpr double kMostShellRatio = 1.15;
  std::vector<std::size_t> order;
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    if (is_informative(gradients[volume])) order.push_back(volume);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t volume) { return gradients[volume].b; });

  std::vector<Shell> shells;
  double previous = 0;
  for (const std::size_t volume : order) {
    const double b = gradients[volume].b;
    const bool weighted = b > kMaxUnweightedB;
    const double lowest = shells.empty() ? 0 : gradients[shells.back().volumes.front()].b;
    const bool is_apart = b - previous >= kShellGap || b > kMostShellRatio * lowest + kShellGap;
    if (shells.empty() || (weighted && (previous <= kMaxUnweightedB || is_apart))) shells.emplace_back();
    shells.back().volumes.push_back(volume);
    shells.back().b += weighted ? b : 0;
    previous = b;
  }
  for (Shell& shell : shells) shell.b = std::round(shell.b / static_cast<double>(shell.volumes.size()));
  return shells;
}

}  // namespace tracta::mri

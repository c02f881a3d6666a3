#include "mri/dti/design.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/math/algebra.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/dwi/shells.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

Design design_rows(std::span<const Gradient> gradients, double max_b) {
  Design design;
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    if (!is_informative(gradients[volume]) || gradients[volume].b > max_b) continue;
    design.volumes.push_back(volume);
    design.b_scale = std::max(design.b_scale, gradients[volume].b);
  }
  for (const std::size_t volume : design.volumes) {
    const Gradient& gradient = gradients[volume];
    const auto entry = [&](std::size_t i, std::size_t j) {
      return -(gradient.b * gradient.direction[i] * gradient.direction[j] + gradient.cross_terms[i][j]) /
             design.b_scale;
    };
    design.rows.push_back(
        {entry(0, 0), entry(1, 1), entry(2, 2), 2 * entry(0, 1), 2 * entry(0, 2), 2 * entry(1, 2), 1});
  }
  return design;
}

LeastSquares factorise(const Design& design) {
  LeastSquares equations;
  for (const Unknowns& row : design.rows) equations.add(row, 0);
  return equations;
}

}  // namespace

std::optional<std::string> why_undetermined(std::span<const Gradient> gradients, double max_b) {
  const Design design = design_rows(gradients, max_b);
  const auto weighted =
      std::ranges::count_if(design.volumes, [&](std::size_t v) { return gradients[v].b > kMaxUnweightedB; });
  if (weighted < 6) {
    return fmt::format("{} volumes have a direction and b above {} s/mm², and a tensor needs 6", weighted,
                       kMaxUnweightedB);
  }
  LeastSquares equations = factorise(design);
  if (determines_tensor(equations)) return std::nullopt;
  equations.add({0, 0, 0, 0, 0, 0, 1}, 0);
  if (determines_tensor(equations)) return "it has no b=0 volume and no second shell";
  return "fewer than 6 of its directions are independent: they repeat, or lie in one plane or cone";
}

double b_limit(std::span<const Gradient> gradients, double max_b) {
  // Past 1,300 the signal of tissue no longer falls as one exponential. A shell's mean may lie a little above
  // what was asked of the scanner.
  constexpr double kMaxTensorShell = 1325;
  constexpr std::size_t kEnoughDirections = 12;
  if (max_b != 0) return max_b;
  double limit = 0;
  std::vector<Vec3> axes;
  for (const Shell& shell : shells_of(gradients)) {
    const std::size_t axes_before = axes.size();
    double top = 0;
    for (const std::size_t volume : shell.volumes) {
      const Vec3& direction = gradients[volume].direction;
      top = std::max(top, gradients[volume].b);
      if (shell.b >= kMinTissueShell && axes.size() < kEnoughDirections) add_if_new_axis(axes, direction);
    }
    if (shell.b <= kMaxTensorShell || axes.size() > axes_before || why_undetermined(gradients, limit))
      limit = top;
  }
  return limit;
}

Design make_design(std::span<const Gradient> gradients, double max_b) {
  if (const auto cause = why_undetermined(gradients, max_b)) {
    throw Error("the gradient table cannot determine a tensor: " + *cause + ".");
  }
  Design design = design_rows(gradients, max_b);
  const LeastSquares equations = factorise(design);
  for (const Unknowns& row : design.rows) design.pseudo_inverse.push_back(equations.solve_normal(row));
  return design;
}

}  // namespace tracta::mri

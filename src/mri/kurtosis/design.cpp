#include "mri/kurtosis/design.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "mri/dti/design.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/dwi/shells.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

KurtosisRow row_of(const Gradient& gradient, double b_scale) {
  const auto b = [&](std::size_t i, std::size_t j) {
    return (gradient.b * gradient.direction[i] * gradient.direction[j] + gradient.cross_terms[i][j]) /
           b_scale;
  };
  KurtosisRow row{b(0, 0), b(1, 1), b(2, 2), b(0, 1), b(0, 2), b(1, 2)};
  for (std::size_t term = 0; term < kKurtosisTerms; ++term) {
    const auto [i, j, k, l] = kQuarticTerms[term].axes;
    // The three differ only for a B-matrix with cross terms.
    row[kDiffusionTerms + term] = (b(i, j) * b(k, l) + b(i, k) * b(j, l) + b(i, l) * b(j, k)) / 3;
  }
  row.back() = 1;
  return row;
}

KurtosisDesign unchecked_design(std::span<const Gradient> gradients, double max_b) {
  KurtosisDesign design;
  double b_scale = 0;
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    if (!is_informative(gradients[volume]) || gradients[volume].b > max_b) continue;
    design.volumes.push_back(volume);
    b_scale = std::max(b_scale, gradients[volume].b);
  }
  for (const std::size_t volume : design.volumes) design.rows.push_back(row_of(gradients[volume], b_scale));
  for (std::size_t term = 0; term < kDiffusionTerms; ++term)
    design.units[term] = (term < 3 ? -1 : -0.5) / b_scale;
  for (std::size_t term = 0; term < kKurtosisTerms; ++term)
    design.units[kDiffusionTerms + term] = 6 / (kQuarticTerms[term].copies * b_scale * b_scale);
  return design;
}

/// Kurtosis is the curvature of the logarithm against b, which shells that are nearly one cannot show.
std::optional<std::string> why_too_few_shells(std::span<const Gradient> gradients) {
  constexpr double kMinShellRatio = 1.2;
  std::vector<Shell> shells = shells_of(gradients);
  const bool has_low_shells = std::ranges::any_of(
      shells, [](const Shell& shell) { return shell.b > 0 && shell.b < kMinTissueShell; });
  std::erase_if(shells, [](const Shell& shell) { return shell.b < kMinTissueShell; });
  const std::string counted = has_low_shells ? fmt::format(" above b={}", kMinTissueShell) : "";
  if (shells.empty()) return fmt::format("it has no shell{}, and kurtosis needs two", counted);
  if (shells.size() == 1)
    return fmt::format("it has one shell{}, at b={}, and kurtosis needs two", counted, shells.front().b);
  if (shells.back().b < kMinShellRatio * shells.front().b) {
    return fmt::format("its b-values from {} to {} are in effect one shell, and kurtosis needs two",
                       shells.front().b, shells.back().b);
  }
  return std::nullopt;
}

}  // namespace

bool determines_kurtosis(const KurtosisEquations& equations) {
  for (std::size_t i = 0; i < kKurtosisUnknowns; ++i) {
    if (!(equations.pivot(i) > min_kurtosis_pivot(i))) return false;
  }
  return true;
}

double kurtosis_b_limit(std::span<const Gradient> gradients, double max_b) {
  // The model's signal rises again past b = 3 / (D·K), which in the brain is about 3,000. A shell's mean may
  // lie a little above what was asked of the scanner.
  constexpr double kMaxKurtosisShell = 3075;
  if (max_b != 0) return max_b;
  double limit = 0;
  for (const Shell& shell : shells_of(gradients)) {
    if (shell.b <= kMaxKurtosisShell) limit = gradients[shell.volumes.back()].b;
  }
  return limit;
}

std::optional<std::string> why_no_kurtosis(std::span<const Gradient> gradients, double max_b) {
  const KurtosisDesign design = unchecked_design(gradients, max_b);
  std::vector<Gradient> used;
  std::vector<Vec3> axes;
  for (const std::size_t volume : design.volumes) {
    const Gradient& gradient = used.emplace_back(gradients[volume]);
    if (gradient.b > kMaxUnweightedB && axes.size() < kKurtosisTerms)
      add_if_new_axis(axes, gradient.direction);
  }
  if (auto cause = why_too_few_shells(used)) return cause;
  if (axes.size() < kKurtosisTerms)
    return fmt::format("it has {} distinct directions, and kurtosis needs {}", axes.size(), kKurtosisTerms);
  if (used.size() < kKurtosisUnknowns)
    return fmt::format("it has {} usable volumes, and kurtosis needs {}", used.size(), kKurtosisUnknowns);
  KurtosisEquations equations;
  for (const KurtosisRow& row : design.rows) equations.add(row, 0);
  if (determines_kurtosis(equations)) return std::nullopt;
  equations.add(row_of({}, 1), 0);
  if (determines_kurtosis(equations)) return "it has no b=0 volume and no third shell";
  return "too few of its directions are independent: kurtosis needs 15 in all, and 6 in a second shell, "
         "spread over the sphere";
}

KurtosisDesign make_kurtosis_design(std::span<const Gradient> gradients, double max_b) {
  if (const auto cause = why_no_kurtosis(gradients, max_b)) {
    throw Error(fmt::format("the gradient table cannot determine kurtosis{}: {}.",
                            why_no_kurtosis(gradients, INFINITY) ? "" : " without its higher shells",
                            *cause));
  }
  return unchecked_design(gradients, max_b);
}

}  // namespace tracta::mri

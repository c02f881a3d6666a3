#include "mri/fod/deconvolution.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tracta::mri {

Deconvolution::Deconvolution(std::span<const Gradient> gradients, std::span<const Shell> shells,
                             std::span<const Response> responses, std::size_t fod_degree,
                             std::span<const Vec3> axes)
    : degree(fod_degree), directions(axes.begin(), axes.end()), unit(responses.front().front().front()) {
  for (const Shell& shell : shells) volumes.insert(volumes.end(), shell.volumes.begin(), shell.volumes.end());
  forward = Matrix(volumes.size(), harmonics() + responses.size() - 1);
  std::vector<double> values(harmonics());
  std::size_t row = 0;
  for (std::size_t shell = 0; shell < shells.size(); ++shell) {
    const std::vector<double>& white = responses.front()[shell];
    // An unweighted volume has no direction to speak of, whatever the table says.
    const std::size_t top = shells[shell].b == 0 ? 0 : std::min(degree, 2 * (white.size() - 1));
    for (const std::size_t volume : shells[shell].volumes) {
      harmonics_at(gradients[volume].direction, top, values);
      for (std::size_t l = 0; l <= top; l += 2) {
        const double gain =
            white[l / 2] / unit * std::sqrt(4 * std::numbers::pi / static_cast<double>(2 * l + 1));
        for (std::size_t term = l * (l + 1) / 2 - l; term < harmonic_count(l); ++term)
          forward(row, term) = gain * values[term];
      }
      for (std::size_t tissue = 1; tissue < responses.size(); ++tissue)
        forward(row, harmonics() + tissue - 1) = responses[tissue][shell].front() / unit;
      ++row;
    }
  }
}

SoftConstraints::SoftConstraints(const Deconvolution& problem)
    : normal(transposed(problem.forward) * problem.forward),
      penalty(std::pow(50 / static_cast<double>(problem.directions.size()), 2)) {
  const double ridge = 2e-4 * normal(0, 0);
  for (std::size_t i = 0; i < normal.rows(); ++i) normal(i, i) += ridge;
}

Matrix ridged_normal(const Deconvolution& problem) {
  Matrix normal = transposed(problem.forward) * problem.forward;
  const double ridge = 1e-10 * std::ranges::max(normal.values());
  for (std::size_t i = 0; i < normal.rows(); ++i) normal(i, i) += ridge;
  return normal;
}

}  // namespace tracta::mri

#include "mri/dwi/phantom_parts.hpp"

#include <algorithm>

#include "base/math/random.hpp"

namespace tracta::mri {

bool ArcBundle::holds(const Vec3& point, double margin) const {
  const auto [own_radius, height] = circle_through(point);
  const double across = (own_radius - radius) / (half_thickness - margin);
  const double aside = height / (half_width - margin);
  return across * across + aside * aside <= 1 &&
         dot(outward, point - centre) >= own_radius * std::cos(half_angle - margin / radius);
}

void ArcBundle::add_fibre(double across, double aside, FibreBatch& fibres) const {
  const Vec3 sideways = cross(axis, outward);
  const double own_radius = radius + across * half_thickness;
  const int steps = static_cast<int>(half_angle * own_radius);
  for (int step = -steps; step <= steps; ++step) {
    const double angle = step / own_radius;
    fibres.points.push_back(to_point(centre + (aside * half_width) * axis +
                                     own_radius * (std::cos(angle) * outward + std::sin(angle) * sideways)));
  }
  fibres.end_fibre();
}

std::vector<Gradient> phantom_gradients() {
  constexpr int kDirections = 30;
  std::vector<Gradient> gradients;
  for (int k = 0; k < kDirections; ++k) {
    if (k % 10 == 0) gradients.emplace_back();
    const double z = (k + 0.5) / kDirections;
    const double angle = k * std::numbers::pi * (3 - std::sqrt(5.0));
    gradients.push_back(
        {{std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z}, 1000});
  }
  return gradients;
}

std::int16_t noisy_phantom_sample(double signal, std::uint64_t seed, std::uint64_t sample) {
  constexpr auto kSigma = static_cast<float>(kPhantomWhiteSignal / kPhantomSignalToNoise);
  const auto clean = static_cast<float>(signal);
  // Box and Muller's method gives the noise's size and its angle to the signal.
  const std::array<std::uint32_t, 4> words = random_words(seed, sample);
  const float noise = kSigma * std::sqrt(-2 * std::log(unit_interval(words[0])));
  const float cosine = clean > 0 ? std::cos(std::numbers::pi_v<float> * unit_interval(words[1])) : 0;
  return static_cast<std::int16_t>(
      std::lrint(std::sqrt(std::max(clean * clean + 2 * clean * noise * cosine + noise * noise, 0.0F))));
}

}  // namespace tracta::mri

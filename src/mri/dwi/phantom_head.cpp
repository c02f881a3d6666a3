#include "mri/dwi/phantom_head.hpp"

#include <algorithm>

#include "base/math/symmetric3.hpp"

namespace tracta::mri {
namespace {

constexpr Vec3 kHeadBrainRadii{66, 82, 54};
constexpr double kHeadAlongFibres = 1.7e-3;

// clang-format off
constexpr std::array<HeadBundle, 9> kHeadBundles{{
    {"ArcuateFasciculusL", {{-43, -6, 0}, {1, 0, 0}, {0, -0.96, 0.28}, 23, 125 * kPhantomDegree, 7, 7}, 0.46e-3},
    {"ArcuateFasciculusR", {{43, -6, 0}, {1, 0, 0}, {0, -0.96, 0.28}, 23, 110 * kPhantomDegree, 7, 7}, 0.54e-3},
    {"CorpusCallosum_Body", {{0, 0, 64}, {0, 1, 0}, {0, 0, -1}, 46, 53 * kPhantomDegree, 7, 16}, 0.30e-3},
    {"CorpusCallosum_ForcepsMajor", {{0, -60, 4}, {0, 0, 1}, {0, 1, 0}, 23, 100 * kPhantomDegree, 7, 9}, 0.27e-3},
    {"CorpusCallosum_ForcepsMinor", {{0, 58, 6}, {0, 0, 1}, {0, -1, 0}, 22, 100 * kPhantomDegree, 7, 8}, 0.36e-3},
    {"CorticospinalTractL", {{70, 0, 6}, {0, 1, 0}, {-1, 0, 0}, 92, 25 * kPhantomDegree, 7, 11}, 0.33e-3},
    {"CorticospinalTractR", {{-70, 0, 6}, {0, 1, 0}, {1, 0, 0}, 92, 25 * kPhantomDegree, 7, 11}, 0.39e-3},
    {"InferiorFrontoOccipitalFasciculusL", {{-140, 0, -16}, {0, 0, 1}, {1, 0, 0}, 120, 26 * kPhantomDegree, 7, 7}, 0.42e-3},
    {"InferiorFrontoOccipitalFasciculusR", {{140, 0, -16}, {0, 0, 1}, {-1, 0, 0}, 120, 26 * kPhantomDegree, 7, 7}, 0.50e-3},
}};
// clang-format on

/// How much of a voxel is inside a boundary, where its centre lies `depth_mm` inside.
double share_within(double depth_mm) {
  const double part = std::clamp(0.5 + depth_mm / (1.5 * kPhantomHeadVoxelMm), 0.0, 1.0);
  return part * part * (3 - 2 * part);
}

/// Along the ray from the ellipsoid's centre.
double depth_in_ellipsoid(const Vec3& from_centre, const Vec3& radii) {
  const double part = norm({from_centre[0] / radii[0], from_centre[1] / radii[1], from_centre[2] / radii[2]});
  return part > 0 ? norm(from_centre) * (1 / part - 1) : std::ranges::min(radii);
}

/// The ventricles, the fluid round the brain, and the sulci and the fissure that reach into it.
double fluid_share_at(const Vec3& point, double depth_mm) {
  const double ventricle = depth_in_ellipsoid({std::abs(point[0]) - 8, point[1], point[2] - 1}, {7, 26, 9});
  double share = std::max(share_within(ventricle), share_within(2 - depth_mm));
  if (const double cortex = share_within(9 - depth_mm); cortex > 0) {
    const double fold = std::sin(point[1] / 7 + std::sin(point[0] / 13)) + std::sin(point[2] / 8 + 1) * 0.8;
    const double from_sulcus_mm = std::min(std::abs(point[0]), 7 * std::abs(fold));
    share = std::max(share, cortex * share_within(1 - from_sulcus_mm));
  }
  return share;
}

}  // namespace

double HeadBundle::share_at(const Vec3& point) const {
  if (std::abs(dot(arc.axis, point - arc.centre)) > arc.half_width + 2 * kPhantomHeadVoxelMm) return 0;
  const auto [radius, height] = arc.circle_through(point);
  const double share = share_within(
      depth_in_ellipsoid({radius - arc.radius, height, 0}, {arc.half_thickness, arc.half_width, HUGE_VAL}));
  return share > 0 ? share * share_within((arc.half_angle - std::abs(arc.angle_at(point))) * radius) : 0;
}

FibreBatch HeadBundle::fibres() const {
  constexpr int kFibres = 60;
  constexpr double kFilled = 0.85;
  FibreBatch fibres;
  for (int k = 0; k < kFibres; ++k) {
    const double from_middle = kFilled * std::sqrt((k + 0.5) / kFibres);
    const double angle = 2 * std::numbers::pi * std::numbers::phi * k;
    arc.add_fibre(from_middle * std::cos(angle), from_middle * std::sin(angle), fibres);
  }
  return fibres;
}

std::span<const HeadBundle> head_bundles() { return kHeadBundles; }

bool is_in_head_brain(const Vec3& point) { return depth_in_ellipsoid(point, kHeadBrainRadii) > 0; }

void head_tissues_at(const Vec3& point, std::vector<PhantomTissue>& tissues) {
  tissues.clear();
  const double depth = depth_in_ellipsoid(point, kHeadBrainRadii);
  // Beyond a skull that gives no signal.
  const double scalp = share_within(2.5 - std::abs(depth + 9));
  if (scalp > 0) tissues.push_back({220 * scalp, 1.4e-3, 1.4e-3});
  const double brain = share_within(depth);
  if (brain == 0) return;

  std::array<double, kHeadBundles.size()> shares{};
  double white = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) white += shares[i] = kHeadBundles[i].share_at(point);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (shares[i] == 0) continue;
    tissues.push_back({kPhantomWhiteSignal * brain * shares[i] / std::max(white, 1.0), kHeadBundles[i].across,
                       kHeadAlongFibres, kHeadBundles[i].arc.direction_at(point)});
  }
  if (white >= 1) return;
  const double fluid = fluid_share_at(point, depth), rest = brain * (1 - white);
  if (fluid > 0) tissues.push_back({2000 * rest * fluid, 3e-3, 3e-3});
  // As in the cortex, water moves a little more freely towards the surface.
  if (fluid < 1) tissues.push_back({1000 * rest * (1 - fluid), 0.76e-3, 0.88e-3, normalised(point)});
}

double head_fa_at(const Vec3& point) {
  if (!is_in_head_brain(point)) return 0;
  std::vector<PhantomTissue> tissues;
  head_tissues_at(point, tissues);
  Tensor sum{};
  for (const auto& [signal, across, along, direction] : tissues) {
    const auto [x, y, z] = direction;
    const Tensor outer{x * x, y * y, z * z, x * y, x * z, y * z};
    for (std::size_t i = 0; i < sum.size(); ++i)
      sum[i] += signal * ((i < 3 ? across : 0) + (along - across) * outer[i]);
  }
  return fractional_anisotropy(eigen_system(sum).values);
}

}  // namespace tracta::mri

#include "mri/fod/harmonics.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>

#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

/// The normalised Legendre functions over sinᵐθ obey P(l) = rise · (z · P(l − 1) − fall · P(l − 2)).
struct Recurrence {
  struct Step {
    double rise;
    double fall;
  };

  Recurrence() {
    for (std::size_t order = 0; order <= kMaxFodDegree; ++order) {
      const auto m = static_cast<double>(order);
      first[order] =
          order == 0 ? std::numbers::inv_sqrtpi / 2 : -first[order - 1] * std::sqrt((2 * m + 1) / (2 * m));
      for (std::size_t degree = order + 1; degree <= kMaxFodDegree; ++degree) {
        const auto l = static_cast<double>(degree);
        steps[order][degree] = {std::sqrt((4 * l * l - 1) / (l * l - m * m)),
                                degree == order + 1 ? 0 : 1 / steps[order][degree - 1].rise};
      }
    }
  }

  /// At l = m.
  std::array<double, kMaxFodDegree + 1> first{};
  std::array<std::array<Step, kMaxFodDegree + 2>, kMaxFodDegree + 1> steps{};
};

}  // namespace

std::optional<std::size_t> degree_with(std::size_t harmonics) {
  for (std::size_t degree = 2; degree <= kMaxFodDegree; degree += 2) {
    if (harmonic_count(degree) == harmonics) return degree;
  }
  return std::nullopt;
}

std::size_t validate_fods(const Image& fods) {
  const std::optional<std::size_t> degree = degree_with(fods.volumes);
  if (!degree) {
    throw UsageError(
        fmt::format("an FOD image needs 6, 15, 28, 45, 66, 91, 120 or 153 volumes, not {}.", fods.volumes));
  }
  validate_image(fods, fods.volumes, "an FOD image");
  return *degree;
}

Mask filled_voxels(Image fods) {
  fods.volumes = 1;
  return nonzero_mask(fods);
}

void harmonics_at(const Vec3& direction, std::size_t degree, std::span<double> values) {
  static const Recurrence kRecurrence;
  const auto [x, y, z] = direction;
  // (x + iy)ᵐ
  double cosine = 1;
  double sine = 0;
  for (std::size_t m = 0; m <= degree; ++m) {
    double before = 0;
    double legendre = kRecurrence.first.at(m) * (m > 0 ? std::numbers::sqrt2 : 1);
    for (std::size_t l = m; l <= degree; ++l) {
      if (l % 2 == 0) {
        values[l * (l + 1) / 2 - m] = legendre * sine;
        values[l * (l + 1) / 2 + m] = legendre * cosine;
      }
      const auto [rise, fall] = kRecurrence.steps[m][l + 1];
      const double next = rise * (z * legendre - fall * before);
      before = legendre;
      legendre = next;
    }
    const double turned = cosine * x - sine * y;
    sine = sine * x + cosine * y;
    cosine = turned;
  }
}

Matrix harmonic_matrix(std::span<const Vec3> directions, std::size_t degree) {
  Matrix matrix(directions.size(), harmonic_count(degree));
  for (std::size_t row = 0; row < directions.size(); ++row)
    harmonics_at(directions[row], degree, matrix.row(row));
  return matrix;
}

}  // namespace tracta::mri

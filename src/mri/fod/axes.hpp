#pragma once

#include <span>
#include <vector>

#include "tracta/geometry.hpp"

namespace tracta::mri {

/// 300 unit vectors with z ≥ 0, which with their opposites cover the sphere evenly, about 8° apart.
std::span<const Vec3> even_axes();

/// About a tenth of them, no two nearer than 22°.
std::vector<Vec3> sparse_axes();

}  // namespace tracta::mri

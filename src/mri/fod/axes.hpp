#pragma once

#include <span>

#include "tracta/geometry.hpp"

namespace tracta::mri {

/// 300 unit vectors with z ≥ 0, which with their opposites cover the sphere evenly, about 8° apart.
std::span<const Vec3> even_axes();

}  // namespace tracta::mri

// Sums over long rows of floats, of which filters, predictions and normal equations are made.
#pragma once

#include <cstddef>
#include <span>

#include "base/device/placement.hpp"
#include "base/math/dense.hpp"

namespace tracta::mri {

/// sum[i] = Σ weights[j] · rows[j][i]. No row may overlap `sum`.
void combine_rows(std::span<const float* const> rows, std::span<const float> weights, std::span<float> sum,
                  CpuBackend backend);

/// The dot product of each row with each.
Matrix row_products(std::span<const float* const> rows, std::size_t length, CpuBackend backend);

}  // namespace tracta::mri

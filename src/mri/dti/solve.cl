// Least squares in seven unknowns, in one thread's registers. Every loop is unrolled, since an array with an
// index that is not a constant would go to slow local memory.
#pragma once

#include "base/device/dialect.h"

#define UNKNOWNS 7
/// The place of the last unknown, ln S0.
#define LN_S0 6
/// The place of an entry in a lower triangle that is stored by rows.
#define LOWER(row, column) ((row) * ((row) + 1) / 2 + (column))

RECORD(Seven) { float at[UNKNOWNS]; };

/// L·D·Lᵀ·x = L·D·right, where L has ones on its diagonal, and D is kept in their place. While normal
/// equations are being summed it holds their matrix and their right-hand side instead.
RECORD(Triangle) {
  float lower[LOWER(UNKNOWNS, 0)];
  float right[UNKNOWNS];
};

FUNCTION void clear_triangle(Triangle* t) {
  UNROLL
  for (int i = 0; i < LOWER(UNKNOWNS, 0); ++i) t->lower[i] = 0;
  UNROLL
  for (int i = 0; i < UNKNOWNS; ++i) t->right[i] = 0;
}

FUNCTION void add_to_normal_equations(Triangle* t, Seven row, float value, float squared_weight) {
  UNROLL
  for (int i = 0; i < UNKNOWNS; ++i) {
    const float weighted = squared_weight * row.at[i];
    t->right[i] += weighted * value;
    UNROLL
    for (int j = 0; j < UNKNOWNS; ++j) {
      if (j <= i) t->lower[LOWER(i, j)] += weighted * row.at[j];
    }
  }
}

/// Returns false where a pivot lost so many digits to cancellation that floats will not do.
FUNCTION bool factorise_normal_equations(Triangle* t) {
  bool is_precise = true;
  float inverse_pivots[UNKNOWNS];
  UNROLL
  for (int i = 0; i < UNKNOWNS; ++i) {
    float unscaled[UNKNOWNS];
    float pivot = t->lower[LOWER(i, i)];
    UNROLL
    for (int j = 0; j < UNKNOWNS; ++j) {
      if (j >= i) continue;
      unscaled[j] = t->lower[LOWER(i, j)];
      UNROLL
      for (int k = 0; k < UNKNOWNS; ++k) {
        if (k < j) unscaled[j] -= unscaled[k] * t->lower[LOWER(j, k)];
      }
      t->lower[LOWER(i, j)] = unscaled[j] * inverse_pivots[j];
      pivot -= unscaled[j] * t->lower[LOWER(i, j)];
      t->right[i] -= unscaled[j] * t->right[j];
    }
    is_precise = is_precise && pivot > 1e-3f * t->lower[LOWER(i, i)];
    t->lower[LOWER(i, i)] = pivot;
    inverse_pivots[i] = 1 / pivot;
    t->right[i] *= inverse_pivots[i];
  }
  return is_precise;
}

/// Adds an equation to the factors themselves, by Givens rotations without square roots (Gentleman, 1973).
/// That is three times the work of the normal equations, but does not square their condition number.
FUNCTION void rotate_into_factors(Triangle* t, Seven row, float value, float squared_weight) {
  UNROLL
  for (int j = 0; j < UNKNOWNS; ++j) {
    const float lead = row.at[j];
    const float pivot = t->lower[LOWER(j, j)] + squared_weight * lead * lead;
    if (!(pivot > 1e-36f)) continue;
    const float keep = t->lower[LOWER(j, j)] / pivot;
    const float take = squared_weight * lead / pivot;
    t->lower[LOWER(j, j)] = pivot;
    squared_weight *= keep;
    UNROLL
    for (int i = 0; i < UNKNOWNS; ++i) {
      if (i <= j) continue;
      const float old = t->lower[LOWER(i, j)];
      t->lower[LOWER(i, j)] = keep * old + take * row.at[i];
      row.at[i] -= lead * old;
    }
    const float old = t->right[j];
    t->right[j] = keep * old + take * value;
    value -= lead * old;
  }
}

/// The rule of determines_tensor in least_squares.hpp, for the factors of equations of weight 1.
FUNCTION bool determines_tensor(const Triangle* t, float min_tensor_pivot, float min_signal_pivot) {
  float largest_diagonal = 0;
  float smallest_pivot = t->lower[0];
  UNROLL
  for (int i = 0; i < LN_S0; ++i) {
    float diagonal = t->lower[LOWER(i, i)];
    smallest_pivot = fmin(smallest_pivot, diagonal);
    UNROLL
    for (int j = 0; j < LN_S0; ++j) {
      if (j < i) diagonal += t->lower[LOWER(i, j)] * t->lower[LOWER(j, j)] * t->lower[LOWER(i, j)];
    }
    largest_diagonal = fmax(largest_diagonal, diagonal);
  }
  return smallest_pivot > min_tensor_pivot * largest_diagonal &&
         t->lower[LOWER(LN_S0, LN_S0)] > min_signal_pivot;
}

FUNCTION void add_solution(Triangle* t, Seven* x) {
  UNROLL
  for (int j = LN_S0; j >= 0; --j) {
    UNROLL
    for (int i = 0; i < UNKNOWNS; ++i) {
      if (i > j) t->right[j] -= t->lower[LOWER(i, j)] * t->right[i];
    }
    x->at[j] += t->right[j];
  }
}

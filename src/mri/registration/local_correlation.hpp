// How well two images agree in small windows, whatever their contrasts, and the shifts that would improve it.
#pragma once

#include "mri/registration/cell_sums.hpp"
#include "mri/registration/pyramid.hpp"

namespace tracta::mri {

/// For each cell, along the voxel axes and in voxels.
using CellShifts = std::array<CellValues, 3>;

/// Over the windows that lie within the fixed head and the moving image.
struct Agreement {
  /// The mean of their squared correlations.
  double correlation = 0;
  /// The same with each window weighted by its variance, so that outlines count most.
  double explained = 0;
  /// Whether one image mostly falls where the other rises, as a b=0 image and a T1 do.
  bool is_falling = false;
};

/// In each window of 3×3×3 cells, the moving image is taken as a linear function of the fixed one, plus
/// noise. The slopes are those of the fixed image, so that most of the normal equations are summed only once
/// (Baker and Matthews, Int J Comput Vis 56, 2004).
class LocalCorrelation {
 public:
  /// Covers the voxels of `fixed` in and round `head`. `affine` takes the fixed world to the moving one.
  LocalCorrelation(const Level& fixed, const Mask& head, Level moving, const Affine& affine,
                   const Host& host);

  /// Of the cells' centres.
  const Grid& grid() const { return grid_; }

  /// Before the first comparison. `region` is on `grid`.
  void count_only(const Mask& region);
  /// Compares the images under these shifts. The cells that count are chosen at the first call.
  void compare(const CellShifts& shifts);
  /// Of the last comparison, within `region`, which is on `grid`.
  Agreement agreement(const Mask& region) const;

  /// Prepares `step` for equations that are pooled with these weights, and damped by this much information
  /// for each voxel, in 1/mm². Only the windows count whose correlation has the sign that `is_falling` says.
  void weigh(const Taps& pooling, double damping, bool is_falling);
  /// The Gauss–Newton step from the last comparison.
  void step(const Taps& pooling, bool is_falling, CellShifts& step);

 private:
  struct Window;

  void fill_cells(const Level& fixed, const Size& first);
  void sum_fixed_cells();
  Window window(std::size_t cell) const;
  void fit_windows(bool is_falling);
  template <class Value>
  void pool(const Taps& taps, CellValues& to, const Value& value);

  const Host& host_;
  Level moving_;
  Grid grid_;
  Affine to_moving_;
  Cells cells_;
  /// 1 or 0.
  CellValues counts_;
  CellSums sums_;
  /// Over each cell: the fixed image's slopes, and their products with it and with each other.
  std::array<CellValues, 3> slopes_, slopes_by_fixed_;
  std::array<CellValues, 6> slope_products_;
  /// Over each window: the inverse of its voxels' number, and the fixed image's mean and variance.
  CellValues share_, fixed_mean_, fixed_variance_;
  /// Over each window, as in CellSums.
  CellValues moving_sum_, squared_sum_, product_sum_;
  /// A voxel's weighted residual is `fit_[0] · moving − fit_[1] · fixed − fit_[2]`.
  std::array<CellValues, 3> fit_;
  std::array<CellValues, 6> inverse_normal_;
  CellValues scratch_;
};

}  // namespace tracta::mri

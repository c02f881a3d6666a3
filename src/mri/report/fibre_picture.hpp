// A finished picture of fibres: one or more views, a background, and the marks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/plot/axes.hpp"
#include "mri/report/fibre_raster.hpp"
#include "mri/report/slices.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// What must be known of the fibres before any is drawn.
struct FibreExtent {
  void add(const FibreBatch& batch);

  Box box = empty_box();
  Vec3 sum_of_points{};
  std::uint64_t points = 0;
  std::uint64_t fibres = 0;
  double length_mm = 0;
};

struct FibreScene {
  FibreExtent extent;
  std::vector<View> views{kAllViews.begin(), kAllViews.end()};
  /// Pixels, for all the views together.
  int max_width = 0;
  int max_height = 0;
  /// Cut through the fibres' centre, and drawn behind them all.
  std::optional<Backdrop> background;
  std::vector<plot::LegendEntry> legend;
  /// Along each side of a pixel.
  int samples = 2;
};

/// Colours that stand apart on black. They repeat after twelve.
plot::Colour bundle_colour(std::size_t index);

/// Its memory depends on the picture's size alone.
class FibrePicture {
 public:
  /// `execution` must outlive it.
  FibrePicture(FibreScene scene, const Execution& execution);

  /// Without a colour, by direction.
  void draw(const FibreBatch& batch, std::optional<plot::Colour> colour);
  plot::Canvas finish() const;

 private:
  plot::Canvas background_of(const Camera& camera) const;
  plot::Canvas with_legend(const plot::Canvas& picture) const;

  FibreScene scene_;
  const Execution& execution_;
  double text_size_;
  Box background_box_ = empty_box();
  std::vector<Camera> cameras_;
  std::vector<FibreRaster> rasters_;
};

}  // namespace tracta::mri

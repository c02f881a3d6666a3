#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mri/report/camera.hpp"
#include "tracta/fibres.hpp"

namespace tracta::mri {

struct FibreStyle {
  /// Pixels.
  double line_width = 1;
  /// Along each side of a pixel.
  int samples = 2;
};

/// Fibres as lit tubes, seen by one camera. Each sample keeps the nearest, so the order in which they
/// are drawn changes nothing.
class FibreRaster {
 public:
  /// No point lies further than `depth_mm` before or behind the camera's centre.
  FibreRaster(const Camera& camera, double depth_mm, const FibreStyle& style);

  /// Without a colour: red where a fibre runs left to right, green back to front, and blue upward.
  /// A step with an end outside the picture is left out.
  void draw(const FibreBatch& batch, std::optional<plot::Colour> colour);

  /// Puts the fibres over `canvas`, which is of the camera's size, darker where others overhang them.
  void shade_onto(plot::Canvas& canvas) const;

 private:
  /// In samples from the top left corner, and in steps of depth towards the viewer.
  struct Spot {
    float x, y, depth;
  };

  void draw_fibre(std::span<const Point> fibre, std::optional<plot::Colour> colour);
  std::optional<Spot> project(const Point& point) const;
  void survey_tiles();
  bool is_hidden(Spot from, Spot to) const;
  std::uint32_t lit_colour(const Point& from, const Point& to, std::optional<plot::Colour> colour) const;
  void draw_step(Spot from, Spot to, bool steep, std::uint32_t colour);
  void draw_dot(Spot centre, std::uint32_t colour);

  Camera camera_;
  int samples_;
  int width_;
  int height_;
  int tiles_across_;
  float radius_;
  float depth_steps_per_mm_;
  Point centre_;
  /// World directions, scaled to give a Spot's units.
  Point right_, down_, nearer_;
  /// World directions towards the lamp, and half way between it and the viewer.
  Point lamp_, halfway_;
  /// Depth above three colours of six bits, so that the nearest is the largest. 0 is empty.
  std::vector<std::uint32_t> nearest_;
  /// As of the last survey. In a dense tractogram most steps lie behind this, and need not be drawn.
  std::vector<std::uint32_t> farthest_in_tile_;
  std::size_t steps_since_survey_ = 0;
};

}  // namespace tracta::mri

#include "mri/report/fibre_picture.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/algebra.hpp"
#include "base/plot/font.hpp"

namespace tracta::mri {
namespace {

/// A few fibres need body to be seen, and many must be thin to be told apart.
double fibre_line_width(const FibreExtent& extent, const Camera& camera) {
  const double side = camera.height;
  const double sides_of_fibre = std::max(extent.length_mm * camera.pixels_per_mm / side, 1.0);
  return std::max(side * std::clamp(0.016 / std::pow(sides_of_fibre, 0.25), 0.0013, 0.005), 1.0);
}

bool boxes_overlap(const Box& a, const Box& b) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (a.high[axis] < b.low[axis] || b.high[axis] < a.low[axis]) return false;
  }
  return true;
}

}  // namespace

plot::Colour bundle_colour(std::size_t index) {
  constexpr std::array<plot::Colour, 12> kColours{{{255, 160, 20},
                                                   {70, 170, 255},
                                                   {20, 200, 130},
                                                   {240, 110, 190},
                                                   {245, 230, 70},
                                                   {235, 60, 50},
                                                   {150, 110, 255},
                                                   {225, 225, 225},
                                                   {150, 220, 50},
                                                   {40, 225, 230},
                                                   {170, 115, 70},
                                                   {50, 80, 230}}};
  return kColours[index % kColours.size()];
}

void FibreExtent::add(const FibreBatch& batch) {
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const Point* previous = nullptr;
    for (const Point& point : batch.fibre(index)) {
      include(box, to_vec3(point));
      sum_of_points = sum_of_points + to_vec3(point);
      if (previous != nullptr) length_mm += norm(to_vec3(point) - to_vec3(*previous));
      previous = &point;
    }
  }
  points += batch.points.size();
  fibres += batch.size();
}

FibrePicture::FibrePicture(FibreScene scene, const Execution& execution)
    : scene_(std::move(scene)), execution_(execution), text_size_(std::max(scene_.max_height / 36.0, 11.0)) {
  Box box = scene_.extent.box;
  if (scene_.background) background_box_ = visible_bounds(*scene_.background);
  if (!is_empty(background_box_)) {
    if (!is_empty(box) && !boxes_overlap(box, background_box_)) {
      warn(execution, "the fibres lie outside the background image. Check that both are in the same space.");
    }
    include(box, background_box_.low);
    include(box, background_box_.high);
  }
  cameras_ = cameras_in_a_row(scene_.views, box,
                              {scene_.max_width, scene_.max_height, static_cast<int>(2 * text_size_)});
  for (const Camera& camera : cameras_) {
    const std::size_t axis = depth_axis(camera.view);
    rasters_.emplace_back(camera, (box.high[axis] - box.low[axis]) / 2,
                          FibreStyle{fibre_line_width(scene_.extent, camera), scene_.samples});
  }
}

void FibrePicture::draw(const FibreBatch& batch, std::optional<plot::Colour> colour) {
  parallel_for(thread_count(execution_), rasters_.size(),
               [&](std::size_t view, unsigned /*worker*/) { rasters_[view].draw(batch, colour); });
}

plot::Canvas FibrePicture::finish() const {
  std::vector<plot::Canvas> views(cameras_.size(), plot::Canvas(0, 0, plot::kBlack));
  parallel_for(thread_count(execution_), views.size(), [&](std::size_t view, unsigned /*worker*/) {
    views[view] = background_of(cameras_[view]);
    rasters_[view].shade_onto(views[view]);
    mark_sides(views[view], cameras_[view].view, text_size_);
  });
  draw_scale_bar(views.front(), cameras_.front(), text_size_);
  return scene_.legend.empty() ? side_by_side(views) : with_legend(side_by_side(views));
}

plot::Canvas FibrePicture::background_of(const Camera& camera) const {
  if (is_empty(background_box_)) return {camera.width, camera.height, plot::kBlack};
  const FibreExtent& extent = scene_.extent;
  const std::size_t axis = depth_axis(camera.view);
  const double low = background_box_.low[axis], high = background_box_.high[axis];
  const double centre =
      extent.points > 0 ? extent.sum_of_points[axis] / static_cast<double>(extent.points) : low;
  plot::Canvas canvas =
      draw_slice(*scene_.background, camera, centre > low && centre < high ? centre : (low + high) / 2);
  // At full brightness it would compete with the fibres.
  canvas.fill({0, 0, 1.0 * camera.width, 1.0 * camera.height}, plot::kBlack, 0.3);
  return canvas;
}

plot::Canvas FibrePicture::with_legend(const plot::Canvas& picture) const {
  const double em = 0.85 * text_size_;
  std::vector<plot::Position> places;
  plot::Position next{em, picture.height() + em};
  for (const plot::LegendEntry& entry : scene_.legend) {
    const double width = plot::text_width(entry.name, em) + 3 * em;
    if (next.x > em && next.x + width > picture.width()) next = {em, next.y + 1.6 * em};
    places.push_back(next);
    next.x += width;
  }
  plot::Canvas canvas(picture.width(), static_cast<int>(next.y + 1.3 * em), plot::kBlack);
  canvas.paste(picture, 0, 0);
  for (std::size_t index = 0; index < places.size(); ++index) {
    const auto [x, y] = places[index];
    canvas.fill_disc({x + 0.4 * em, y}, 0.4 * em, scene_.legend[index].colour);
    plot::draw_text(canvas, scene_.legend[index].name, {x + 1.2 * em, y}, {em, plot::kWhite});
  }
  return canvas;
}

}  // namespace tracta::mri

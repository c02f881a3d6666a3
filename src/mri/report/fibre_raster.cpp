#include "mri/report/fibre_raster.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

constexpr int kTileSide = 8;
constexpr int kChannelBits = 6;
constexpr std::uint32_t kChannelMax = (1U << kChannelBits) - 1;
constexpr int kDepthShift = 3 * kChannelBits;
constexpr float kMiddleDepth = 1 << (31 - kDepthShift);
/// A step may be drawn a little past its ends, so depths stay clear of both limits.
constexpr float kDepthReach = kMiddleDepth - 8;

float inner(const Point& a, const Point& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
Point between(const Point& from, const Point& to) { return {to.x - from.x, to.y - from.y, to.z - from.z}; }

constexpr std::uint32_t packed(std::uint32_t red, std::uint32_t green, std::uint32_t blue) {
  return red << (2 * kChannelBits) | green << kChannelBits | blue;
}

/// Each channel divided by 2 to this power.
std::uint32_t dimmed(std::uint32_t colour, int halvings) {
  const std::uint32_t kept = kChannelMax >> halvings;
  return (colour >> halvings) & packed(kept, kept, kept);
}

/// The first whole number that is not less than `value`, which is more than -1.
int round_up(float value) {
  const int whole = static_cast<int>(value);
  return whole + static_cast<int>(static_cast<float>(whole) < value);
}

/// How much of a pixel the fibres cover, and that times their depth.
struct Relief {
  float cover = 0;
  float depth = 0;
};

/// The mean over a square about each pixel.
std::vector<Relief> box_blurred(std::vector<Relief> pixels, int width, int height, int radius) {
  std::vector<Relief> blurred(pixels.size());
  const float share = 1.0F / static_cast<float>(2 * radius + 1);
  // Each pass blurs along the rows and transposes.
  for (int pass = 0; pass < 2; ++pass, std::swap(width, height), std::swap(pixels, blurred)) {
    for (int y = 0; y < height; ++y) {
      const Relief* row = &pixels[static_cast<std::size_t>(y) * width];
      Relief sum;
      for (int x = -radius; x < width; ++x) {
        const Relief gained = x + radius < width ? row[x + radius] : Relief{};
        const Relief lost = x > radius ? row[x - radius - 1] : Relief{};
        sum = {sum.cover + (gained.cover - lost.cover), sum.depth + (gained.depth - lost.depth)};
        if (x >= 0)
          blurred[static_cast<std::size_t>(x) * height + y] = {share * sum.cover, share * sum.depth};
      }
    }
  }
  return pixels;
}

}  // namespace

FibreRaster::FibreRaster(const Camera& camera, double depth_mm, const FibreStyle& style)
    : camera_(camera),
      samples_(style.samples),
      width_(camera.width * samples_),
      height_(camera.height * samples_),
      tiles_across_(width_ / kTileSide + 1),
      radius_(static_cast<float>(std::max(style.line_width * samples_, 1.5) / 2)),
      depth_steps_per_mm_(
          static_cast<float>(kDepthReach / std::max(depth_mm, camera.height / camera.pixels_per_mm))),
      centre_(to_point(camera.centre)),
      nearest_(static_cast<std::size_t>(width_) * height_) {
  const Mat3 axes = view_axes(camera.view);
  right_ = to_point(camera.pixels_per_mm * samples_ * axes[0]);
  down_ = to_point(-camera.pixels_per_mm * samples_ * axes[1]);
  nearer_ = to_point(depth_steps_per_mm_ * axes[2]);
  const Vec3 lamp = normalised(transposed(axes) * Vec3{-0.35, 0.45, 0.8});
  lamp_ = to_point(lamp);
  halfway_ = to_point(normalised(lamp + axes[2]));
}

void FibreRaster::draw(const FibreBatch& batch, std::optional<plot::Colour> colour) {
  for (std::size_t index = 0; index < batch.size(); ++index) {
    draw_fibre(batch.fibre(index), colour);
    // A survey then costs a small part of what was drawn since the last.
    if (steps_since_survey_ > nearest_.size() / 16) survey_tiles();
  }
}

void FibreRaster::survey_tiles() {
  steps_since_survey_ = 0;
  farthest_in_tile_.assign(static_cast<std::size_t>(tiles_across_) * (height_ / kTileSide + 1), UINT32_MAX);
  for (int y = 0; y < height_; ++y) {
    const std::uint32_t* row = &nearest_[static_cast<std::size_t>(y) * width_];
    std::uint32_t* tiles = &farthest_in_tile_[static_cast<std::size_t>(y / kTileSide) * tiles_across_];
    for (int x = 0; x < width_; x += kTileSide) {
      std::uint32_t& farthest = tiles[x / kTileSide];
      farthest = std::min(farthest, *std::min_element(row + x, row + std::min(x + kTileSide, width_)));
    }
  }
}

inline bool FibreRaster::is_hidden(Spot from, Spot to) const {
  if (farthest_in_tile_.empty()) return false;
  const std::uint32_t nearest = static_cast<std::uint32_t>(std::max(from.depth, to.depth) + 3) << kDepthShift;
  const float reach = 1.5F * radius_ + 1;
  const auto tile = [](float place) { return static_cast<int>(place) / kTileSide; };
  for (int y = tile(std::min(from.y, to.y) - reach); y <= tile(std::max(from.y, to.y) + reach); ++y) {
    for (int x = tile(std::min(from.x, to.x) - reach); x <= tile(std::max(from.x, to.x) + reach); ++x) {
      if (farthest_in_tile_[static_cast<std::size_t>(y) * tiles_across_ + x] < nearest) return false;
    }
  }
  return true;
}

void FibreRaster::draw_fibre(std::span<const Point> fibre, std::optional<plot::Colour> colour) {
  if (fibre.empty()) return;
  // Points closer together than this many samples add time, and nothing to see.
  constexpr float kShortestStep = 7;
  const float shortest_mm = kShortestStep / static_cast<float>(camera_.pixels_per_mm * samples_);
  Point from = fibre.front();
  std::optional<Spot> start = project(from);
  std::optional<bool> was_steep;
  for (const Point& to : fibre) {
    const bool is_last = &to == &fibre.back();
    const Point step = between(from, to);
    if (!is_last && inner(step, step) < shortest_mm * shortest_mm) continue;
    const std::optional<Spot> end = project(to);
    const bool steep = start && end && std::abs(end->y - start->y) > std::abs(end->x - start->x);
    if (start && end && !is_hidden(*start, *end)) {
      const std::uint32_t lit = lit_colour(from, to, colour);
      // Steps are cut off along a row or a column, which leaves a notch where one kind meets the other.
      if (was_steep != steep) draw_dot(*start, lit);
      draw_step(*start, *end, steep, lit);
      if (is_last) draw_dot(*end, lit);
      ++steps_since_survey_;
    }
    was_steep = steep;
    from = to;
    start = end;
  }
}

inline std::optional<FibreRaster::Spot> FibreRaster::project(const Point& point) const {
  const Point offset = between(centre_, point);
  const float x = inner(offset, right_), y = inner(offset, down_);
  const float half_width = static_cast<float>(width_) / 2, half_height = static_cast<float>(height_) / 2;
  const float border = 2 * radius_ + 3;
  if (!(std::abs(x) < half_width - border && std::abs(y) < half_height - border)) return std::nullopt;
  // Whole coordinates are the centres of samples.
  return Spot{x + half_width - 0.5F, y + half_height - 0.5F,
              kMiddleDepth + std::clamp(inner(offset, nearer_), -kDepthReach, kDepthReach)};
}

// A thin cylinder is lit by the sine of its angle to the lamp (Kajiya and Kay, 1989).
inline std::uint32_t FibreRaster::lit_colour(const Point& from, const Point& to,
                                             std::optional<plot::Colour> colour) const {
  const Point step = between(from, to);
  const float length = std::sqrt(inner(step, step));
  const bool has_direction = length > 0 && std::isfinite(length);
  const Point along =
      has_direction ? Point{step.x / length, step.y / length, step.z / length} : Point{0.5F, 0.5F, 0.5F};
  const float to_lamp = inner(along, lamp_), to_halfway = inner(along, halfway_);
  const float diffuse = 0.5F + 0.5F * std::sqrt(std::max(1 - to_lamp * to_lamp, 0.0F));
  float gloss = 1 - to_halfway * to_halfway;
  for (int squaring = 0; squaring < 5; ++squaring) gloss *= gloss;
  const auto channel = [&](float base) {
    return static_cast<std::uint32_t>(
        std::lrint(std::min(base * diffuse + 0.16F * gloss, 1.0F) * kChannelMax));
  };
  if (colour)
    return packed(channel(colour->red / 255.0F), channel(colour->green / 255.0F),
                  channel(colour->blue / 255.0F));
  // Pure blue is too dark to show its shape on black, so it takes a little green.
  const float upward = std::abs(along.z);
  return packed(channel(0.06F + std::abs(along.x)),
                channel(0.06F + 0.86F * std::abs(along.y) + 0.18F * upward * upward),
                channel(0.08F + 1.1F * upward));
}

inline void FibreRaster::draw_step(Spot from, Spot to, bool steep, std::uint32_t colour) {
  // From here on x is the axis along which the step goes further.
  if (steep) {
    std::swap(from.x, from.y);
    std::swap(to.x, to.y);
  }
  if (from.x > to.x) std::swap(from, to);
  const int first = round_up(from.x), end = round_up(to.x);
  if (first == end) return;
  const float inverse_run = 1 / (to.x - from.x);
  const float slope = (to.y - from.y) * inverse_run, climb = (to.depth - from.depth) * inverse_run;
  const int thickness = static_cast<int>(std::lrint(2 * radius_ * std::sqrt(1 + slope * slope)));
  const std::ptrdiff_t along = steep ? width_ : 1, across = steep ? 1 : width_;

  // Across the tube, from the side of the lamp. Each band is 256 units wide.
  const std::uint32_t shaded = colour - dimmed(colour, 2);
  const std::array<std::uint32_t, 5> bands{colour - dimmed(colour, 3), colour, colour, shaded,
                                           shaded - dimmed(shaded, 2)};
  const int units_a_sample = 5 * 256 / thickness;
  const float first_run = static_cast<float>(first) - from.x;
  double top = from.y + slope * first_run - static_cast<float>(thickness) / 2 + 1;
  double depth = from.depth + climb * first_run;
  std::uint32_t* line = nearest_.data() + first * along;
  for (int x = first; x < end; ++x, line += along, top += slope, depth += climb) {
    const std::uint32_t depth_bits = static_cast<std::uint32_t>(static_cast<int>(depth)) << kDepthShift;
    std::uint32_t* sample = line + static_cast<int>(top) * across;
    for (int place = units_a_sample / 2, left = thickness; left > 0;
         --left, place += units_a_sample, sample += across) {
      *sample = std::max(*sample, depth_bits | bands[place >> 8]);
    }
  }
}

void FibreRaster::draw_dot(Spot centre, std::uint32_t colour) {
  // Just behind the steps that meet here, so that it shows only in their gaps.
  const std::uint32_t word =
      static_cast<std::uint32_t>(centre.depth - 4) << kDepthShift | (colour - dimmed(colour, 2));
  for (int y = round_up(centre.y - radius_); static_cast<float>(y) <= centre.y + radius_; ++y) {
    for (int x = round_up(centre.x - radius_); static_cast<float>(x) <= centre.x + radius_; ++x) {
      const float dx = static_cast<float>(x) - centre.x, dy = static_cast<float>(y) - centre.y;
      std::uint32_t& sample = nearest_[static_cast<std::size_t>(y) * width_ + x];
      if (dx * dx + dy * dy <= radius_ * radius_) sample = std::max(sample, word);
    }
  }
}

// Shadows come from the depth's difference from its own blur (Luft, Colditz and Deussen, 2006).
void FibreRaster::shade_onto(plot::Canvas& canvas) const {
  const int width = camera_.width, height = camera_.height;
  const float share = 1.0F / static_cast<float>(samples_ * samples_);
  std::vector<Relief> relief(static_cast<std::size_t>(width) * height);
  std::vector<plot::Colour> colours(relief.size());
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      std::uint32_t covered = 0, depth = 0, red = 0, green = 0, blue = 0;
      for (int row = y * samples_; row < (y + 1) * samples_; ++row) {
        for (const std::uint32_t word :
             std::span(nearest_).subspan(static_cast<std::size_t>(row) * width_ + x * samples_, samples_)) {
          covered += word != 0 ? 1 : 0;
          depth += word >> kDepthShift;
          red += (word >> (2 * kChannelBits)) & kChannelMax;
          green += (word >> kChannelBits) & kChannelMax;
          blue += word & kChannelMax;
        }
      }
      if (covered == 0) continue;
      const auto level = [share](std::uint32_t sum) {
        return static_cast<std::uint8_t>(
            std::lrint(static_cast<float>(sum) * share * (255.0F / kChannelMax)));
      };
      const std::size_t pixel = static_cast<std::size_t>(y) * width + x;
      const float cover = share * static_cast<float>(covered);
      relief[pixel] = {cover, share * static_cast<float>(depth) - cover * kMiddleDepth};
      colours[pixel] = {level(red), level(green), level(blue)};
    }
  }

  const int radius = std::max(height / 45, 1);
  const std::vector<Relief> around = box_blurred(relief, width, height, radius);
  const auto steps_a_pixel = static_cast<float>(depth_steps_per_mm_ / camera_.pixels_per_mm);
  const float half_shade_steps = 2.2F * static_cast<float>(radius) * steps_a_pixel;
  const float haze_a_step = 0.5F / (static_cast<float>(height) * steps_a_pixel);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const std::size_t pixel = static_cast<std::size_t>(y) * width + x;
      const auto [cover, weighted_depth] = relief[pixel];
      if (cover == 0) continue;
      const float depth = weighted_depth / cover;
      const float overhang = std::max(around[pixel].depth - around[pixel].cover * depth, 0.0F);
      const float light = (0.15F + 0.85F * half_shade_steps / (half_shade_steps + overhang)) *
                          std::clamp(1.05F + haze_a_step * depth, 0.7F, 1.15F);
      const auto over = [&](std::uint8_t fibre, std::uint8_t under) {
        return static_cast<std::uint8_t>(std::min(light * fibre + (1 - cover) * under + 0.5F, 255.0F));
      };
      plot::Colour& shown = canvas.row(y)[x];
      shown = {over(colours[pixel].red, shown.red), over(colours[pixel].green, shown.green),
               over(colours[pixel].blue, shown.blue)};
    }
  }
}

}  // namespace tracta::mri

#include "capsule/report/exam_chart.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/plot/axes.hpp"
#include "base/plot/font.hpp"
#include "capsule/model/zones.hpp"

namespace tracta::capsule {
namespace {

constexpr int kChartWidth = 1490;
constexpr int kChartHeight = 540;
constexpr double kChartText = 18;
/// For the names of the strips.
constexpr double kChartMargin = 30;
constexpr double kStripHeight = 46;
constexpr double kStripGap = 8;
/// Pixels for each point of a score's line.
constexpr std::size_t kScoreStep = 3;

plot::Colour zone_colour(Zone zone) { return plot::kSeriesColours[zone_index(zone)]; }

/// Where each frame starts along the axis. Frame number `size` is the exam's end.
class ExamAxis {
 public:
  explicit ExamAxis(const FrameTable& table) : times_(table.times) {
    const double seconds = times_.back() - times_.front();
    is_timed_ = seconds > 0 && std::ranges::none_of(times_, [](double time) { return std::isnan(time); });
    unit_ = seconds >= 7200 ? 3600 : seconds >= 180 ? 60 : 1;
  }

  double place(std::size_t frame) const {
    if (!is_timed_) return static_cast<double>(frame);
    if (frame < times_.size()) return (times_[frame] - times_.front()) / unit_;
    return place(frame - 1) * static_cast<double>(frame) / static_cast<double>(frame - 1);
  }

  plot::Axis axis() const {
    const char* unit = unit_ == 1 ? "Seconds" : unit_ == 60 ? "Minutes" : "Hours";
    return {is_timed_ ? std::string(unit) + " from the first frame" : "Frame", 0, place(times_.size()),
            !is_timed_};
  }

  /// The frames that show in one of `columns` equal parts: at least one.
  FrameRange column(std::size_t index, std::size_t columns) const {
    const auto frames_before = [&](std::size_t edge) {
      const double limit = place(times_.size()) * static_cast<double>(edge) / static_cast<double>(columns);
      const auto numbers = std::views::iota(std::size_t{0}, times_.size());
      return static_cast<std::size_t>(
          std::ranges::partition_point(numbers, [&](std::size_t frame) { return place(frame) < limit; }) -
          numbers.begin());
    };
    const std::size_t last = std::max<std::size_t>(frames_before(index + 1), 1) - 1;
    return {std::min(frames_before(index), last), last};
  }

 private:
  std::span<const double> times_;
  bool is_timed_;
  /// In seconds.
  double unit_;
};

/// Over the frames of one column that have a zone.
struct ColumnMeans {
  ColumnMeans(const Exam& exam, FrameRange range) {
    std::size_t scored = 0;
    for (std::size_t frame = range.first; frame <= range.last; ++frame) {
      const Zone zone = exam.table.zones[frame];
      if (zone == Zone::none) continue;
      ++frames;
      shares[zone_index(zone)] += 1;
      for (std::size_t channel = 0; exam.source && channel < 3; ++channel)
        colour[channel] += exam.source->colours[frame][channel];
      if (std::isnan(exam.table.scores[frame][0])) continue;
      ++scored;
      for (std::size_t score = 0; score < 4; ++score) scores[score] += exam.table.scores[frame][score];
    }
    for (double& sum : colour) sum /= static_cast<double>(frames);
    for (double& sum : shares) sum /= static_cast<double>(frames);
    for (double& sum : scores) sum /= static_cast<double>(scored);
  }

  std::size_t frames = 0;
  /// Each is NaN where no frame adds to it.
  std::array<double, 3> colour{};
  std::array<double, 4> shares{};
  std::array<double, 4> scores{};
};

std::vector<ColumnMeans> column_means(const Exam& exam, const ExamAxis& axis, std::size_t columns) {
  std::vector<ColumnMeans> means;
  means.reserve(columns);
  for (std::size_t index = 0; index < columns; ++index) means.emplace_back(exam, axis.column(index, columns));
  return means;
}

void draw_colour_bar(plot::Canvas& canvas, const plot::Rectangle& strip,
                     std::span<const ColumnMeans> columns) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].frames == 0) continue;
    const auto level = [&](std::size_t channel) {
      return static_cast<std::uint8_t>(std::lround(columns[index].colour[channel]));
    };
    const double left = strip.left + static_cast<double>(index);
    canvas.fill({left, strip.top, left + 1, strip.bottom}, {level(0), level(1), level(2)});
  }
}

void draw_zone_shares(plot::Canvas& canvas, const plot::Rectangle& strip,
                      std::span<const ColumnMeans> columns) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const double left = strip.left + static_cast<double>(index);
    double share = 0;
    for (std::size_t zone = 0; columns[index].frames > 0 && zone < 4; ++zone) {
      const double top = strip.top + std::round(share * strip.height());
      share += columns[index].shares[zone];
      canvas.fill({left, top, left + 1, strip.top + std::round(share * strip.height())},
                  zone_colour(kZones[zone]));
    }
  }
}

void draw_sections(plot::Canvas& canvas, const plot::Rectangle& strip, const Segments& segments,
                   const std::function<double(std::size_t frame)>& x_of) {
  double right = strip.right;
  for (std::size_t zone = 4; zone-- > 0;) {
    if (zone > 0 && !segments.barriers[zone - 1].first_frame) continue;
    const double left = zone == 0 ? strip.left : x_of(*segments.barriers[zone - 1].first_frame);
    canvas.fill({left, strip.top, right, strip.bottom}, zone_colour(kZones[zone]));
    const std::string_view name = zone_name(kZones[zone]);
    if (plot::text_width(name, kChartText) + 8 < right - left) {
      plot::draw_text(canvas, name, {(left + right) / 2, (strip.top + strip.bottom) / 2},
                      {kChartText, plot::kWhite, plot::Align::middle});
    }
    right = left;
  }
}

/// One line a zone, through `values` of each column.
void draw_zone_lines(plot::Canvas& canvas, const plot::Axes& axes, std::span<const ColumnMeans> columns,
                     std::array<double, 4> ColumnMeans::* values) {
  const double step = axes.frame().width() / static_cast<double>(columns.size());
  for (std::size_t zone = 0; zone < 4; ++zone) {
    std::vector<plot::Position> line;
    for (std::size_t index = 0; index <= columns.size(); ++index) {
      if (index < columns.size() && std::isfinite((columns[index].*values)[zone])) {
        line.push_back({axes.frame().left + (static_cast<double>(index) + 0.5) * step,
                        axes.at(0, (columns[index].*values)[zone]).y});
      } else {
        canvas.stroke(line, 1.6, zone_colour(kZones[zone]));
        line.clear();
      }
    }
  }
}

}  // namespace

plot::Canvas draw_exam_chart(const Exam& exam, const Segments& segments) {
  const ExamAxis along(exam.table);
  const std::vector<ColumnMeans> points = column_means(exam, along, kChartWidth / kScoreStep);
  plot::Axis up{"Score", INFINITY, -INFINITY};
  for (const ColumnMeans& point : points) {
    for (const double score : point.scores)
      up = {up.label, std::fmin(up.low, score), std::fmax(up.high, score)};
  }
  const bool has_scores = up.low <= up.high;
  if (!has_scores) up = {"Share of frames", 0, 1};
  const double margin = 0.04 * (up.high - up.low);
  up = {up.label, up.low - margin, up.high + margin};

  plot::Canvas canvas(kChartWidth, kChartHeight, plot::kWhite);
  const double strips_end = kStripGap + (exam.source ? 3 : 2) * (kStripHeight + kStripGap);
  const plot::Axes axes(canvas, {kChartMargin, strips_end, kChartWidth, kChartHeight}, along.axis(), up,
                        kChartText);
  const plot::Rectangle& plot = axes.frame();
  const auto x_of = [&](std::size_t frame) { return axes.at(along.place(frame), up.low).x; };
  double top = kStripGap;
  const auto next_strip = [&](std::string_view name) {
    const plot::Rectangle strip{plot.left, top, plot.right, top + kStripHeight};
    plot::draw_text(canvas, name, {plot.left - 12, top + kStripHeight / 2},
                    {kChartText, plot::kInk, plot::Align::end});
    top += kStripHeight + kStripGap;
    return strip;
  };
  const std::vector<ColumnMeans> columns = column_means(exam, along, static_cast<std::size_t>(plot.width()));
  if (exam.source) draw_colour_bar(canvas, next_strip("Colour"), columns);
  draw_zone_shares(canvas, next_strip("Zones"), columns);
  draw_sections(canvas, next_strip("Sections"), segments, x_of);

  for (const Barrier& barrier : segments.barriers) {
    if (const auto& near = barrier.near_best; near && near->first < near->last)
      canvas.fill({x_of(near->first), plot.top, x_of(near->last), plot.bottom}, plot::kInk, 0.15);
  }
  draw_zone_lines(canvas, axes, points, has_scores ? &ColumnMeans::scores : &ColumnMeans::shares);
  for (const Barrier& barrier : segments.barriers) {
    const auto draw_mark = [&](std::size_t frame, double from, double to) {
      const double x = std::round(x_of(frame));
      canvas.fill({x - 1, from, x + 1, to}, plot::kInk);
    };
    if (barrier.first_frame) {
      draw_mark(*barrier.first_frame, 2, strips_end);
      draw_mark(*barrier.first_frame, plot.top, plot.bottom);
    }
    if (!barrier.automatic_first_frame || barrier.automatic_first_frame == barrier.first_frame) continue;
    for (int dash = 0; 12 * dash + 6 < plot.height(); ++dash)
      draw_mark(*barrier.automatic_first_frame, plot.top + 12 * dash, plot.top + 12 * dash + 6);
  }
  std::vector<plot::LegendEntry> legend;
  legend.reserve(kZones.size());
  for (const Zone zone : kZones) legend.push_back({std::string(zone_name(zone)), zone_colour(zone)});
  axes.draw_legend(legend);
  return canvas;
}

}  // namespace tracta::capsule

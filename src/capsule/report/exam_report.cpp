// An exam's report.html. It holds no date and no timing, so the same result gives the same bytes.
#include <fmt/core.h>

#include <cmath>

#include "base/core/text.hpp"
#include "base/plot/html.hpp"
#include "capsule/io/exam.hpp"
#include "capsule/report/exam_chart.hpp"
#include "capsule/report/exam_report.hpp"
#include "capsule/report/exam_words.hpp"

namespace tracta::capsule {
namespace {

constexpr std::string_view kExamStyle = R"(<style>
.cards { margin-top: 14px; }
.transit strong { font-size: 22px; }
.transit strong::before { content: none; }
h3 { margin: 16px 0 2px; font-size: 16px; break-after: avoid; }
.frames { display: grid; grid-template-columns: repeat(6, 1fr); gap: 8px; margin-top: 8px; }
.frames figure { margin: 0; padding-top: 4px; border-top: 4px solid #c5cad3; }
.frames .after { border-color: #282c34; }
.frames img { width: 100%; }
.frames p { display: grid; place-items: center; aspect-ratio: 1; background: #f0f2f5; }
</style>
)";

/// From a barrier: the two frames that it parts, and some further off, since neighbours look alike.
constexpr std::array<std::int64_t, 6> kShownOffsets{-20, -5, -1, 0, 4, 19};
/// Past this share of the scored frames the model hardly tells the zones apart.
constexpr double kHighDisagreement = 0.4;

std::string card_html(std::string_view classes, std::string_view topic, std::string_view headline,
                      std::string_view detail) {
  return fmt::format("<div class=\"card {}\"><h3>{}</h3><strong>{}</strong><p>{}</p></div>\n", classes, topic,
                     headline, detail);
}

/// `barrier` is the one at which the passage starts.
std::string passage_card(std::string_view topic, const Transit& transit, const Segments& segments,
                         std::size_t barrier) {
  const std::string_view zone = zone_name(zone_after(barrier));
  const std::optional<std::uint64_t> first = segments.barriers[barrier].first_frame;
  std::string detail = fmt::format("The {} is not in the exam.", zone);
  if (first && !transit.frames) detail = fmt::format("The exam ends in the {}.", zone);
  if (transit.frames) {
    detail = fmt::format("From frame {} to frame {}.", *first, *first + *transit.frames);
    if (transit.is_lower_bound)
      detail += fmt::format(" The exam begins in the {}, so the true time may be longer.", zone);
  }
  return card_html("transit", topic, transit_text(transit), detail);
}

std::string cards_html(const Segments& segments) {
  const std::uint64_t scored = segments.frames - segments.unscored_frames;
  const double disagreement = static_cast<double>(segments.disagreeing_frames) / static_cast<double>(scored);
  const bool reached = segments.colon_reached();
  const bool is_whole = segments.unscored_frames == 0;
  return "<div class=\"cards\">\n" + passage_card("Gastric transit", segments.gastric, segments, 0) +
         passage_card("Small-bowel transit", segments.small_bowel, segments, 1) +
         card_html("transit", "Total transit", transit_text(segments.total),
                   segments.total.frames ? "From the start of the exam to the colon."
                   : reached             ? "The exam begins in the colon."
                                         : "The exam ends before the colon.") +
         card_html(
             reached ? "good" : "caution", "Colon", reached ? "Reached" : "Not reached",
             reached ? "The last section is the colon." : "The exam may not show the whole small bowel.") +
         card_html(disagreement > kHighDisagreement ? "caution" : "good", "Agreement",
                   fmt::format("{:.1f}% of frames", std::floor(1000 * (1 - disagreement)) / 10),
                   "Their own zone is the section that they lie in. This is no measure of accuracy.") +
         card_html(is_whole ? "good" : "caution", "Frames",
                   is_whole ? "All scored" : fmt::format("{} without scores", segments.unscored_frames),
                   is_whole ? "None is damaged or dropped."
                            : "They keep their numbers and times, and have no say.") +
         "</div>\n";
}

std::string frame_text(const FrameTable& table, std::uint64_t frame) {
  const double time = table.times[frame];
  return std::isnan(time) ? fmt::format("frame {}", frame)
                          : fmt::format("frame {} ({})", frame, clock_text(time - table.start_time()));
}

std::string frames_html(const FrameTable& table, std::uint64_t barrier, const picture::Video& video) {
  std::string html = "<div class=\"frames\">\n";
  for (const std::int64_t offset : kShownOffsets) {
    // Before frame 0 this wraps round to past the end.
    const std::uint64_t frame = barrier + static_cast<std::uint64_t>(offset);
    if (frame >= table.size()) {
      html += "<span></span>\n";
      continue;
    }
    const std::optional<std::string> jpeg = video.jpeg(frame);
    const Zone zone = table.zones[frame];
    html += fmt::format("<figure{}>{}<figcaption><b>{}</b><br>{}</figcaption></figure>\n",
                        offset < 0 ? "" : " class=\"after\"",
                        jpeg ? fmt::format("<img alt=\"Frame {}\" src=\"data:image/jpeg;base64,{}\">", frame,
                                           plot::base64(*jpeg))
                             : "<p>Damaged or dropped</p>",
                        frame_text(table, frame),
                        zone == Zone::none ? "no scores" : fmt::format("scored as {}", zone_name(zone)));
  }
  return html + "</div>\n";
}

std::string barrier_html(const FrameTable& table, const Segments& segments, std::size_t index,
                         const picture::Video* video) {
  const Barrier& barrier = segments.barriers[index];
  const Zone zone = zone_after(index);
  std::string html = fmt::format(
      "<h3 id=\"{}\">The {} {}</h3>\n<p>", zone_key(zone), zone_name(zone),
      barrier.first_frame ? "begins at " + frame_text(table, *barrier.first_frame) : "is not in the exam");
  const bool is_corrected = segments.options.corrections[index].has_value();
  if (is_corrected || barrier.first_frame != barrier.automatic_first_frame) {
    html += fmt::format(
        "<b>{}.</b> The automatic search {}. ", is_corrected ? "Corrected" : "Moved by another correction",
        barrier.automatic_first_frame ? "gave " + frame_text(table, *barrier.automatic_first_frame)
                                      : "did not find it");
  }
  if (const auto& near = barrier.near_best) {
    html += near->first == near->last
                ? "No other frame fits nearly as well. "
                : fmt::format("From {} to {}, others fit nearly as well. ", frame_text(table, near->first),
                              frame_text(table, near->last));
  }
  if (const auto& range = segments.options.ranges[index]) {
    html += fmt::format("The search was confined to {}.", frames_text(range->first, range->last + 1));
  }
  html += "</p>\n";
  return video != nullptr && barrier.first_frame ? html + frames_html(table, *barrier.first_frame, *video)
                                                 : html;
}

}  // namespace

std::string exam_report_html(const Exam& exam, const Segments& segments, const picture::Video* video) {
  const FrameTable& table = exam.table;
  std::string subtitle = "Capsule endoscopy exam of " + count_of(table.size(), "frame");
  const double seconds = table.times.back() - table.times.front();
  subtitle += std::isnan(seconds) ? "" : " over " + duration_text(seconds);
  if (exam.source) subtitle += ", scored with " + exam.source->model;

  std::string body = std::string(kExamStyle) + cards_html(segments);
  body += plot::warnings_html(exam_warnings(exam, segments));
  body += "<h2>The exam</h2>\n" +
          plot::figure_html(
              draw_exam_chart(exam, segments), "From first frame to last",
              "A frame's zone is that of its highest score, and its section is its zone by the "
              "barriers, which are the "
              "solid lines. A grey band covers the places that fit nearly as well, and a dashed line "
              "is an automatic "
              "barrier that was corrected. Each point is the mean of the frames under it.") +
          "<h2>Barriers</h2>\n";
  for (std::size_t index = 0; index < 3; ++index) body += barrier_html(table, segments, index, video);
  const std::string title = video != nullptr ? video_name(*video)
                            : exam.source    ? exam.source->video
                                             : "Capsule exam";
  return plot::page_html(title, subtitle + ".", body);
}

}  // namespace tracta::capsule

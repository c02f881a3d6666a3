#include "app/capsule/barrier_options.hpp"

#include <fmt/format.h>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "capsule/barriers/barriers.hpp"
#include "capsule/model/zones.hpp"
#include "capsule/report/exam_words.hpp"

namespace tracta::app {
namespace {

std::optional<std::uint64_t> parse_frame_number(std::string_view text) {
  const std::int64_t frame = parse_integer(trimmed(text)).value_or(-1);
  return frame < 0 ? std::nullopt : std::optional<std::uint64_t>(frame);
}

std::optional<FrameRange> parse_frame_range(std::string_view text) {
  const std::vector<std::string_view> ends = split(text, ':');
  const auto first = parse_frame_number(ends.front());
  const auto last = parse_frame_number(ends.back());
  return ends.size() == 2 && first && last ? std::optional(FrameRange{*first, *last}) : std::nullopt;
}

std::optional<Correction> parse_correction(std::string_view text) {
  if (lower_case(trimmed(text)) == "none") return Correction{};
  const auto frame = parse_frame_number(text);
  return frame ? std::optional(Correction{frame}) : std::nullopt;
}

template <class Value>
PerBarrier<std::optional<Value>> values_by_barrier(const Arguments& arguments, std::string_view option,
                                                   std::optional<Value> (*parse)(std::string_view),
                                                   std::string_view form) {
  PerBarrier<std::optional<Value>> values;
  for (const std::string_view text : arguments.texts(option)) {
    const std::size_t equals = text.find('=');
    const auto value = equals == std::string_view::npos ? std::nullopt : parse(text.substr(equals + 1));
    if (!value) throw UsageError(fmt::format("{} takes {}, not {}.", option, form, excerpt(text)));
    const std::size_t barrier = capsule::barrier_named(text.substr(0, equals));
    if (values[barrier]) {
      throw UsageError(fmt::format("{} names the {} twice. Leave one out.", option,
                                   capsule::zone_name(capsule::zone_after(barrier))));
    }
    values[barrier] = value;
  }
  return values;
}

}  // namespace

Parameters barrier_parameters() {
  return {
      {.name = "--range",
       .value = "ZONE=FIRST:LAST",
       .help = "Look only there for the first frame of stomach, small_bowel or colon",
       .repeats = true},
      {.name = "--set",
       .value = "ZONE=FRAME",
       .help = "Correct a zone's first frame, or say with 'none' that it is not in the exam",
       .repeats = true},
  };
}

BarrierOptions barrier_options_of(const Arguments& arguments) {
  const BarrierOptions options{
      values_by_barrier(arguments, "--range", parse_frame_range, "ZONE=FIRST:LAST, such as stomach=0:500"),
      values_by_barrier(arguments, "--set", parse_correction,
                        "ZONE=FRAME, such as colon=31200 or colon=none")};
  capsule::check_barrier_options(options);
  return options;
}

void tell_of_segments(Session& session, const capsule::Exam& exam, const Segments& segments) {
  for (const std::string& warning : capsule::exam_warnings(exam, segments))
    warn(session.execution(), warning);
  session.summary().update(Json::parse(segments_json(segments)));
  for (const std::string& line : capsule::segments_summary(segments, exam.table.start_time()))
    session.say(line);
}

}  // namespace tracta::app

#include "fuzz/exam_targets.hpp"

#include <stdexcept>

#include "capsule/barriers/barriers.hpp"
#include "capsule/io/exam.hpp"
#include "capsule/report/exam_report.hpp"

namespace tracta::fuzz {
namespace {

/// A short file may rightly skip many more, which only slows the search.
constexpr std::uint64_t kMostFuzzedFrames = 20'000;
constexpr std::array kFuzzedZones{Zone::oesophagus, Zone::stomach, Zone::none, Zone::small_bowel,
                                  Zone::colon};

}  // namespace

void fuzz_frame_table(std::string_view input, const testing::Scratch& folder) {
  const std::size_t end = input.find(kNextFile);
  std::vector<Path> paths{folder.write("first.csv", input.substr(0, end))};
  if (end != std::string_view::npos)
    paths.push_back(folder.write("second.csv", input.substr(end + kNextFile.size())));
  const capsule::Exam exam = capsule::read_exam(paths, {});
  if (exam.table.size() > kMostFuzzedFrames) return;
  const Segments segments = find_barriers(exam.table.zones, exam.table.times);
  // Drawing is slow, so only some inputs get that far.
  if (input.size() % 16 == 0) capsule::exam_report_html(exam, segments, nullptr);

  std::string written;
  capsule::write_frames_csv(exam.table, &segments, [&](std::string_view piece) { written += piece; });
  try {
    const capsule::FrameTable again = capsule::read_frame_file(folder.write("frames.csv", written), {}).table;
    if (segments_json(find_barriers(again.zones, again.times)) == segments_json(segments) &&
        again.zones == exam.table.zones)
      return;
  } catch (const Error& error) {
    throw std::logic_error(std::string("broken promise: frames.csv can be read back: ") + error.what());
  }
  throw std::logic_error("broken promise: frames.csv gives the same result");
}

std::vector<std::string> frame_table_seeds() {
  const std::string header = "frame,time_s,zone,d1,d2,d3,d4,section\n";
  return {
      "Exam 7\nzone\n1\n2.0\nNA\nsmall bowel\n4 # late\n",
      "1 1 2 3 3 4",
      header + "2,1,4,-1,-1,-1,1e-3,\n" + std::string(kNextFile) + header + "0,0,2,-1,1,0,0,\n1,0.5,,,,,,\n",
      "\uFEFF\"D1\";D2;D3;D4;Time (s)\r\n0,5;1;-inf;0;0\r\n0;0;1;0;1,5\r\n;;;;\r\n",
      "frame\tzone\n5\t2\n10\tcolon\n",
      "# d1 d2 d3 d4\n1 0 0 0\nnan nan nan nan\n0 0 0 1\n"};
}

void fuzz_exam_json(std::string_view input, const testing::Scratch& /*folder*/) {
  if (const auto source = capsule::parse_source_json(input)) {
    if (capsule::parse_source_json(capsule::source_json(*source)).value().colours != source->colours)
      throw std::logic_error("broken promise: source.json gives its colours back");
    return;
  }
  const auto options = capsule::options_in_segments_json(input);
  if (!options) throw Error("neither file");
  if (capsule::options_in_segments_json(segments_json(find_barriers(kFuzzedZones, {}, *options))) != options)
    throw std::logic_error("broken promise: segments.json gives its options back");
}

std::vector<std::string> exam_json_seeds() {
  const BarrierOptions options{{FrameRange{0, 2}}, {std::nullopt, Correction{2}, Correction{}}};
  return {segments_json(find_barriers(kFuzzedZones, {}, options)),
          capsule::source_json({"exam.avi",
                                "organs.model",
                                9,
                                3,
                                {{1, 2, 3}, {250, 128, 0}},
                                {"it is cut short"},
                                7,
                                8,
                                {{4, 5, 6}}})};
}

}  // namespace tracta::fuzz

#include <nlohmann/json.hpp>

#include "report/exam.hpp"

namespace tracta::report {
namespace {

constexpr int kSourceVersion = 1;
constexpr std::string_view kHexDigits = "0123456789abcdef";

}  // namespace

std::string source_json(const ExamSource& source) {
  std::string colours;
  colours.reserve(6 * source.colours.size());
  for (const MeanColour& colour : source.colours) {
    for (const std::uint8_t level : colour) colours.append({kHexDigits[level >> 4], kHexDigits[level & 15]});
  }
  const nlohmann::ordered_json json{{"format_version", kSourceVersion},
                                    {"video", source.video},
                                    {"model", source.model},
                                    {"video_frames", source.video_frames},
                                    {"first_frame", source.first_frame},
                                    {"warnings", source.warnings},
                                    {"mean_colours", std::move(colours)}};
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

std::optional<ExamSource> parse_source_json(std::string_view text) {
  try {
    const auto json = nlohmann::ordered_json::parse(text);
    if (json.at("format_version") != kSourceVersion) return std::nullopt;
    ExamSource source{.video = json.at("video"),
                      .model = json.at("model"),
                      .video_frames = json.at("video_frames").get_ref<const std::uint64_t&>(),
                      .first_frame = json.at("first_frame").get_ref<const std::uint64_t&>(),
                      .warnings = json.at("warnings")};
    const auto& colours = json.at("mean_colours").get_ref<const std::string&>();
    if (colours.size() % 6 != 0 || colours.find_first_not_of(kHexDigits) != std::string::npos)
      return std::nullopt;
    source.colours.resize(colours.size() / 6);
    for (std::size_t digit = 0; digit < colours.size(); ++digit) {
      std::uint8_t& level = source.colours[digit / 6][digit % 6 / 2];
      level = static_cast<std::uint8_t>(level << 4 | kHexDigits.find(colours[digit]));
    }
    return source;
  } catch (const nlohmann::ordered_json::exception&) {
    return std::nullopt;
  }
}

}  // namespace tracta::report

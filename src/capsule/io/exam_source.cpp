#include <nlohmann/json.hpp>

#include "capsule/io/exam.hpp"

namespace tracta::capsule {
namespace {

constexpr int kSourceVersion = 1;
constexpr std::string_view kHexDigits = "0123456789abcdef";

std::string colours_as_hex(const std::vector<MeanColour>& colours) {
  std::string digits;
  digits.reserve(6 * colours.size());
  for (const MeanColour& colour : colours) {
    for (const std::uint8_t level : colour) digits.append({kHexDigits[level >> 4], kHexDigits[level & 15]});
  }
  return digits;
}

/// False for any other text.
bool read_hex_colours(const nlohmann::ordered_json& json, std::vector<MeanColour>& colours) {
  const auto& digits = json.get_ref<const std::string&>();
  if (digits.size() % 6 != 0 || digits.find_first_not_of(kHexDigits) != std::string::npos) return false;
  colours.resize(digits.size() / 6);
  for (std::size_t digit = 0; digit < digits.size(); ++digit) {
    std::uint8_t& level = colours[digit / 6][digit % 6 / 2];
    level = static_cast<std::uint8_t>(level << 4 | kHexDigits.find(digits[digit]));
  }
  return true;
}

}  // namespace

std::string source_json(const ExamSource& source) {
  const nlohmann::ordered_json json{{"format_version", kSourceVersion},
                                    {"video", source.video},
                                    {"model", source.model},
                                    {"video_frames", source.video_frames},
                                    {"first_frame", source.first_frame},
                                    {"warnings", source.warnings},
                                    {"model_checksum", source.model_checksum},
                                    {"times_checksum", source.times_checksum},
                                    {"sampled_colours", colours_as_hex(source.sampled_colours)},
                                    {"mean_colours", colours_as_hex(source.colours)}};
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

std::optional<ExamSource> parse_source_json(std::string_view text) {
  try {
    const auto json = nlohmann::ordered_json::parse(text);
    if (json.at("format_version") != kSourceVersion) return std::nullopt;
    ExamSource source{
        .video = json.at("video"),
        .model = json.at("model"),
        .video_frames = json.at("video_frames").get_ref<const std::uint64_t&>(),
        .first_frame = json.at("first_frame").get_ref<const std::uint64_t&>(),
        .warnings = json.at("warnings"),
        .model_checksum =
            static_cast<std::uint32_t>(json.at("model_checksum").get_ref<const std::uint64_t&>()),
        .times_checksum =
            static_cast<std::uint32_t>(json.at("times_checksum").get_ref<const std::uint64_t&>())};
    if (!read_hex_colours(json.at("sampled_colours"), source.sampled_colours) ||
        !read_hex_colours(json.at("mean_colours"), source.colours))
      return std::nullopt;
    return source;
  } catch (const nlohmann::ordered_json::exception&) {
    return std::nullopt;
  }
}

}  // namespace tracta::capsule

#include "base/plot/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/io/utf8.hpp"
#include "base/plot/page.hpp"
#include "base/plot/png.hpp"

namespace tracta::plot {

std::string_view level_name(Level level) {
  return std::array{"good", "unknown", "caution", "problem"}[static_cast<std::size_t>(level)];
}

Finding overall_verdict(std::span<const Finding> findings, bool has_warnings) {
  Level worst = has_warnings ? Level::caution : Level::good;
  for (const Finding& finding : findings) worst = std::max(worst, finding.level);
  if (worst == Level::good) return {.headline = "Usable.", .detail = "No check found a fault."};
  std::vector<std::string> topics;
  for (const Finding& finding : findings) {
    if (finding.level == worst) topics.push_back(finding.topic);
  }
  if (has_warnings && worst == Level::caution) topics.emplace_back("Warnings");
  return {.level = worst,
          .headline = worst == Level::unknown   ? "No fault found."
                      : worst == Level::caution ? "Use with care."
                                                : "Not usable as it is.",
          .detail = fmt::format("{}: {}.", worst == Level::unknown ? "These could not be checked" : "Look at",
                                fmt::join(topics, ", "))};
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : valid_utf8(text, BadBytes::mark)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      safe += letter;
    } else {
      safe += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return safe;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  char* digit = text.data();
  std::uint32_t bits = 0;
  int held = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<std::uint8_t>(byte);
    for (held += 8; held >= 6; held -= 6) *digit++ = kDigits[(bits >> (held - 6)) & 63];
  }
  if (held > 0) *digit = kDigits[(bits << (6 - held)) & 63];
  return text;
}

std::string figure_html(const Canvas& picture, std::string_view title, std::string_view caption) {
  return fmt::format(
      "<figure{0}><img alt=\"{1}\" src=\"data:image/png;base64,{2}\">\n"
      "<figcaption><b>{1}.</b> {3}</figcaption></figure>\n",
      picture.row(0).front() == kWhite ? "" : " class=\"dark\"", escaped(title), base64(encode_png(picture)),
      escaped(caption));
}

std::string verdict_html(std::span<const Finding> findings, std::span<const std::string> warnings) {
  const Finding verdict = overall_verdict(findings, !warnings.empty());
  std::string html =
      fmt::format("<p id=\"verdict\" class=\"{}\"><b>{}</b> {}</p>\n<div class=\"cards\">\n",
                  level_name(verdict.level), escaped(verdict.headline), escaped(verdict.detail));
  for (const Finding& finding : findings) {
    html += fmt::format("<div class=\"card {}\"><h3>{}</h3><strong>{}</strong><p>{}</p></div>\n",
                        level_name(finding.level), escaped(finding.topic), escaped(finding.headline),
                        escaped(finding.detail));
  }
  return html + "</div>\n" + warnings_html(warnings);
}

std::string warnings_html(std::span<const std::string> warnings) {
  if (warnings.empty()) return "";
  std::string html = "<div id=\"warnings\" class=\"card caution\"><h3>Warnings</h3><ul>\n";
  for (const std::string& warning : warnings) html += fmt::format("<li>{}</li>\n", escaped(warning));
  return html + "</ul></div>\n";
}

std::string page_html(std::string_view title, std::string_view subtitle, std::string_view body) {
  return extended_page_html(title, subtitle, body, {});
}

}  // namespace tracta::plot

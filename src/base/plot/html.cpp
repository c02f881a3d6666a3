#include "base/plot/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/io/utf8.hpp"
#include "base/plot/png.hpp"

namespace tracta::plot {
namespace {

constexpr std::string_view kPageStyle = R"(
* { box-sizing: border-box; print-color-adjust: exact; }
body { max-width: 1240px; margin: 0 auto; padding: 22px 24px 40px; color: #282c34; background: #fff;
  font: 15px/1.45 system-ui, Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }
header { display: flex; flex-wrap: wrap; gap: 2px 24px; justify-content: space-between; align-items: baseline; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 30px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #d9dde3; font-size: 18px; break-after: avoid; }
p { margin: 0; }
header p, figcaption, th, .card p, .card h3 { color: #565e6b; }
header p:last-child { flex-basis: 100%; }
.good { --ink: #14703f; --paper: #e8f5ec; --sign: "\2713"; }
.unknown { --ink: #565e6b; --paper: #f0f2f5; --sign: "?"; }
.caution { --ink: #8f5600; --paper: #fff3d6; --sign: "!"; }
.problem { --ink: #b3261e; --paper: #fde9e7; --sign: "\2715"; }
#verdict { margin: 14px 0 10px; padding: 12px 16px; border-radius: 6px; background: var(--ink); color: #fff; font-size: 19px; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)); gap: 10px; }
.card { padding: 9px 14px; border-radius: 6px; background: #f6f7f9; font-size: 13.5px; break-inside: avoid; }
.card.caution, .card.problem { background: var(--paper); }
.card h3 { margin: 0; font-size: 11.5px; letter-spacing: 0.05em; text-transform: uppercase; }
.card strong { display: block; margin: 1px 0 2px; color: var(--ink); font-size: 16px; }
.card strong::before { content: var(--sign) "\a0\a0"; }
#warnings { margin-top: 10px; }
#warnings ul { margin: 2px 0; padding-left: 18px; }
figure { margin: 0 0 16px; break-inside: avoid; }
img, svg { display: block; max-width: 100%; margin: 0 auto; }
figcaption { margin-top: 5px; font-size: 13.5px; }
figcaption b { color: #282c34; }
.dark img { width: 100%; max-height: 520px; border-radius: 4px; background: #000; object-fit: contain; }
.columns { display: grid; grid-template-columns: 1fr 1fr; gap: 0 28px; }
table { border-collapse: collapse; font-size: 13.5px; }
th, td { padding: 3px 22px 3px 0; text-align: left; vertical-align: top; }
th { font-weight: normal; white-space: nowrap; }
tr.caution { color: var(--ink); font-weight: bold; }
summary { color: #0072b2; cursor: pointer; }
code { font: 13px ui-monospace, monospace; white-space: pre-wrap; }
@media (max-width: 640px) { .columns { grid-template-columns: 1fr; } }
)";

}  // namespace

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
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0}: Tracta report</title>
<style>{1}</style>
</head>
<body>
<header><h1>{0}</h1><p>Tracta is for research, not diagnosis.</p><p>{2}</p></header>
{3}</body>
</html>
)",
                     escaped(title), kPageStyle, escaped(subtitle), body);
}

}  // namespace tracta::plot

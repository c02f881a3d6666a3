#include "base/plot/page.hpp"

#include <fmt/core.h>

#include "base/plot/html.hpp"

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

std::string extended_page_html(std::string_view title, std::string_view subtitle, std::string_view body,
                               const PageExtras& extras) {
  const bool has_script = !extras.script.empty();
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'{5}">
<title>{0}: Tracta report</title>
<style>{1}{4}</style>
</head>
<body>
<header><h1>{0}</h1><p>Tracta is for research, not diagnosis.</p><p>{2}</p></header>
{3}{6}</body>
</html>
)",
                     escaped(title), kPageStyle, escaped(subtitle), body, extras.style,
                     has_script ? "; script-src 'unsafe-inline'" : "",
                     has_script ? fmt::format("<script>{}</script>\n", extras.script) : "");
}

std::string relative_url(std::string_view path) {
  constexpr std::string_view kUnreserved =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  std::string url;
  for (const char byte : path) {
    if (kUnreserved.find(byte) != std::string_view::npos) {
      url += byte;
    } else {
      url += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return url;
}

}  // namespace tracta::plot

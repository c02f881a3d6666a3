// The parts of a report: one HTML file that runs no script and loads nothing.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/plot/canvas.hpp"

namespace tracta::plot {

/// In rising order of gravity. `unknown` is for a check that the data do not allow.
enum class Level { good, unknown, caution, problem };

/// The result of one check, in plain text.
struct Finding {
  std::string topic;
  Level level = Level::good;
  /// A few words.
  std::string headline;
  std::string detail;
};

std::string_view level_name(Level level);

/// As grave as the gravest finding, whose topics it names. A warning counts as a caution.
Finding overall_verdict(std::span<const Finding> findings, bool has_warnings);

/// Stays text both in an element and in a quoted attribute.
std::string escaped(std::string_view text);

std::string base64(std::string_view bytes);

/// `title` and `caption` are plain text.
std::string figure_html(const Canvas& picture, std::string_view title, std::string_view caption);

/// The overall verdict, then a card for each finding, then the warnings.
std::string verdict_html(std::span<const Finding> findings, std::span<const std::string> warnings);

/// A card that lists them, if there are any.
std::string warnings_html(std::span<const std::string> warnings);

/// `title` and `subtitle` are plain text.
std::string page_html(std::string_view title, std::string_view subtitle, std::string_view body);

}  // namespace tracta::plot

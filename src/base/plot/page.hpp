// The frame and the style that all reports share.
#pragma once

#include <string>
#include <string_view>

namespace tracta::plot {

/// What one kind of page adds. Neither may hold a user's text.
struct PageExtras {
  std::string style;
  /// Without one, the page forbids scripts.
  std::string_view script;
};

/// `title` and `subtitle` are plain text.
std::string extended_page_html(std::string_view title, std::string_view subtitle, std::string_view body,
                               const PageExtras& extras);

/// A relative path of any bytes as a link (RFC 3986), which is also safe in a quoted attribute.
std::string relative_url(std::string_view path);

}  // namespace tracta::plot

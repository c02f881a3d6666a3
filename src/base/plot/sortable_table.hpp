// A table that a click on a heading sorts, and whose headings and first column stay in view.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/plot/page.hpp"

namespace tracta::plot {

struct SortableCell {
  std::string html;
  /// What it is sorted by. Cells without one come last in either direction.
  std::optional<double> rank;
  std::string classes;
};

/// `headings` are plain text. The page needs `sortable_table_extras`.
std::string sortable_table_html(std::string_view id, std::span<const std::string> headings,
                                std::span<const std::vector<SortableCell>> rows);

PageExtras sortable_table_extras();

}  // namespace tracta::plot

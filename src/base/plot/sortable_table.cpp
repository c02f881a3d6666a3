#include "base/plot/sortable_table.hpp"

#include <fmt/core.h>

#include "base/plot/html.hpp"

namespace tracta::plot {
namespace {

constexpr std::string_view kSortableStyle = R"(
.sortable { max-height: 85vh; overflow: auto; border: 1px solid #d9dde3; border-radius: 6px; }
.sortable table { min-width: 100%; border-collapse: separate; border-spacing: 0; font-size: 13px; overflow-wrap: normal; }
.sortable th, .sortable td { padding: 3px 8px; border-bottom: 1px solid #eceef1; text-align: right; }
.sortable td { background: #fff; white-space: nowrap; font-variant-numeric: tabular-nums; }
.sortable tr:hover td { border-color: #565e6b; }
.sortable th { position: sticky; top: 0; z-index: 1; background: #f0f2f5; vertical-align: bottom; white-space: normal; cursor: pointer; }
.sortable tr > :first-child { position: sticky; left: 0; max-width: 30vw; overflow: hidden; text-align: left; text-overflow: ellipsis; }
.sortable tr > th:first-child { z-index: 2; }
.sortable button { padding: 0; border: 0; background: none; color: inherit; font: inherit; font-size: 12px; text-align: inherit; cursor: inherit; }
.sortable [aria-sort] { color: #0072b2; }
.sortable [aria-sort=ascending] button::after { content: "\a0\2191"; }
.sortable [aria-sort=descending] button::after { content: "\a0\2193"; }
.sortable td.caution, .sortable td.problem { background: var(--paper); color: var(--ink); }
@media print { .sortable { max-height: none; overflow: visible; border: 0; zoom: 0.5; } }
)";

constexpr std::string_view kSortableScript = R"(
"use strict";
for (const table of document.querySelectorAll(".sortable table")) {
  const headings = [...table.querySelectorAll("th")];
  const body = /** @type {HTMLTableElement} */ (table).tBodies[0];
  const rows = [...body.rows];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const ranked = rows.map((row) => ({ row, rank: sign * Number(row.cells[column].dataset.rank ?? sign * Infinity) }));
    ranked.sort((a, b) => (a.rank === b.rank ? 0 : a.rank - b.rank));
    // Rows that leave one by one make the browser renumber the rest each time.
    body.replaceChildren();
    for (const { row } of ranked) body.append(row);
  }));
}
)";

}  // namespace

std::string sortable_table_html(std::string_view id, std::span<const std::string> headings,
                                std::span<const std::vector<SortableCell>> rows) {
  std::string html = fmt::format(R"(<div class="sortable"><table id="{}"><thead><tr>)", id);
  for (const std::string& heading : headings)
    html += fmt::format(R"(<th scope="col"><button type="button">{}</button></th>)", escaped(heading));
  html += "</tr></thead>\n<tbody>\n";
  for (const std::vector<SortableCell>& row : rows) {
    html += "<tr>";
    for (const SortableCell& cell : row) {
      html += "<td";
      if (cell.rank) html += fmt::format(R"( data-rank="{}")", *cell.rank);
      if (!cell.classes.empty()) html += fmt::format(R"( class="{}")", cell.classes);
      html += fmt::format(">{}</td>", cell.html);
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

PageExtras sortable_table_extras() { return {std::string(kSortableStyle), kSortableScript}; }

}  // namespace tracta::plot

#include "mri/report/cohort_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/core/text.hpp"
#include "base/plot/dot_plot.hpp"
#include "base/plot/sortable_table.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kCohortStyle = R"(
body { max-width: 1600px; }
a { color: #0063a0; }
.card { margin-top: 10px; }
.card ul { max-height: 15em; margin: 4px 0 2px; padding-left: 18px; overflow: auto; }
.card li a, .card li b { font-weight: bold; }
.note { margin: 0 0 8px; color: #565e6b; font-size: 13.5px; }
td.low, td.high, td.marks, .note b { font-weight: bold; color: #b84a00; }
td.low::before { content: "\25bc\a0"; }
td.high::before { content: "\25b2\a0"; }
summary { margin: 6px 0; font-size: 16px; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 0 18px; }
.plots figcaption { min-height: 1.5em; }
.plots svg { width: 100%; }
@media print { .card ul { max-height: none; } }
)";

/// More are counted, since the page lists them all further down.
constexpr std::size_t kMostNamesInLine = 12;

std::string first_names(std::span<const CohortMember> scans, std::span<const std::size_t> places) {
  std::vector<std::string> names;
  for (const std::size_t place : places.first(std::min(places.size(), kMostNamesInLine)))
    names.push_back(scans[place].name());
  const std::size_t more = places.size() - names.size();
  return fmt::format("{}{}", fmt::join(names, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string linked(const CohortMember& scan, std::string_view text) {
  if (scan.report.empty()) return fmt::format("<b>{}</b>", plot::escaped(text));
  return fmt::format(R"(<a href="{}">{}</a>)", plot::relative_url(scan.report), plot::escaped(text));
}

std::string banner_html(std::span<const CohortMember> scans, const CohortGroups& groups) {
  std::vector<std::size_t> excluded;
  std::ranges::merge(groups.failed, groups.unusable, std::back_inserter(excluded));
  std::string detail = excluded.empty() ? "" : first_names(scans, excluded) + ".";
  if (!groups.standing_out.empty()) {
    detail += fmt::format(" Look at what stands out in {}.", first_names(scans, groups.standing_out));
  } else if (excluded.empty() && !groups.care.empty()) {
    detail = fmt::format("Use {} with care.", count_of(groups.care.size(), "scan"));
  }
  return fmt::format("<p id=\"verdict\" class=\"{}\"><b>{}</b> {}</p>\n",
                     !excluded.empty() ? "problem"
                     : detail.empty()  ? "good"
                                       : "caution",
                     excluded.empty()
                         ? "No scan needs to be excluded."
                         : fmt::format("Exclude {} of {}:", excluded.size(), count_of(scans.size(), "scan")),
                     plot::escaped(trimmed(detail)));
}

/// `items` are HTML. Without any there is no card.
std::string list_card(std::string_view id, plot::Level level, std::string_view headline,
                      std::string_view note, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  return fmt::format(
      "<div id=\"{}\" class=\"card {}\"><strong>{}</strong><p>{}</p><ul>\n<li>{}</li>\n</ul></div>\n", id,
      plot::level_name(level), headline, note, fmt::join(items, "</li>\n<li>"));
}

std::string cards_html(std::span<const CohortMember> scans, const CohortComparison& comparison,
                       const CohortGroups& groups, bool keeps_unusable) {
  const auto items = [&](const std::vector<std::size_t>& places, const auto& reason) {
    std::vector<std::string> listed;
    listed.reserve(places.size());
    for (const std::size_t place : places)
      listed.push_back(linked(scans[place], scans[place].name()) + ": " + plot::escaped(reason(place)));
    return listed;
  };
  std::map<std::string, std::vector<std::size_t>> by_topic;
  for (const std::size_t place : groups.care) {
    for (const plot::Finding& fault : scans[place].faults) by_topic[fault.topic].push_back(place);
  }
  std::vector<std::string> topics;
  topics.reserve(by_topic.size());
  for (const auto& [topic, places] : by_topic)
    topics.push_back(
        fmt::format("<b>{}</b>: {}", plot::escaped(topic), plot::escaped(first_names(scans, places))));

  using enum plot::Level;
  return list_card(
             "unusable", problem, "Unusable",
             keeps_unusable
                 ? "These are in bundles.csv, profiles.csv and the plots all the same, as was asked."
                 : "These are left out of bundles.csv, profiles.csv and the plots.",
             items(groups.unusable, [&](std::size_t place) { return causes_of_verdict(scans[place]); })) +
         list_card(
             "failed", problem, "Failed", "These have no results, and are in no table but failures.csv.",
             items(groups.failed, [&](std::size_t place) { return scans[place].failure.value_or(""); })) +
         list_card(
             "standing-out", caution, "Far from the rest",
             "These stay in the tables. Open their reports: a fault, another protocol or the anatomy itself "
             "may be the cause.",
             items(groups.standing_out,
                   [&](std::size_t place) {
                     return fmt::format("{}.", fmt::join(comparison.remarks[place], "; "));
                   })) +
         list_card("care", caution, "Use with care", "These stay in the tables. Their own reports say why.",
                   topics);
}

plot::SortableCell figure_cell(const CohortMember& scan, std::size_t place, const CohortSeries& series) {
  const double value = series.values[place];
  if (std::isnan(value)) return {};
  std::vector<std::string_view> classes;
  for (const auto& [measure, level] : scan.figures) {
    if (measure.name == series.measure && level > plot::Level::unknown)
      classes.push_back(plot::level_name(level));
  }
  if (std::ranges::binary_search(series.outliers, place))
    classes.emplace_back(value < series.median ? "low" : "high");
  return {rounded_figure(value), value, fmt::to_string(fmt::join(classes, " "))};
}

std::string quality_table_html(std::span<const CohortMember> scans, const CohortComparison& comparison) {
  std::vector<std::size_t> marks(scans.size());
  for (const auto* group : {&comparison.figures, &comparison.bundles}) {
    for (const CohortSeries& series : *group) {
      for (const std::size_t place : series.outliers) ++marks[place];
    }
  }
  std::vector<std::string> headings{"Subject", "Session", "Verdict", "Stands out in"};
  for (const CohortSeries& series : comparison.figures) headings.push_back(measure_words(series.measure));

  std::map<std::string_view, double, decltype(&is_label_before)> session_ranks(is_label_before);
  for (const CohortMember& scan : scans) session_ranks.emplace(scan.session, 0);
  for (double next = 0; auto& [session, rank] : session_ranks) rank = next++;
  const bool has_sessions = !session_ranks.rbegin()->first.empty();
  if (!has_sessions) headings.erase(headings.begin() + 1);

  std::vector<std::vector<plot::SortableCell>> rows;
  for (std::size_t place = 0; place < scans.size(); ++place) {
    const CohortMember& scan = scans[place];
    auto& row = rows.emplace_back();
    row.push_back({linked(scan, scan.subject), static_cast<double>(place)});
    if (has_sessions) row.push_back({plot::escaped(scan.session), session_ranks[scan.session]});
    if (scan.failure) {
      row.push_back({"failed", 4, "problem"});
      row.resize(headings.size());
      continue;
    }
    row.push_back({std::string(verdict_word(scan.verdict)), static_cast<double>(scan.verdict),
                   std::string(plot::level_name(scan.verdict))});
    row.push_back({marks[place] > 0 ? std::to_string(marks[place]) : "", static_cast<double>(marks[place]),
                   marks[place] > 0 ? "marks" : ""});
    for (const CohortSeries& series : comparison.figures) row.push_back(figure_cell(scan, place, series));
  }
  return "<h2>Quality</h2>\n<p class=\"note\">Click a heading to sort, and a subject for its report. A "
         "shaded "
         "figure is past its threshold, and <b>▲</b> or <b>▼</b> marks one that is far from the rest. "
         "“Stands out "
         "in” counts such figures and the marked measures of bundles.</p>\n" +
         plot::sortable_table_html("quality", headings, rows);
}

/// For each bundle that was looked for, the scans that lack it.
std::map<std::string_view, std::vector<std::size_t>> scans_without(std::span<const CohortMember> scans) {
  std::map<std::string_view, std::vector<std::size_t>> lacking;
  for (std::size_t place = 0; place < scans.size(); ++place) {
    for (const std::vector<TableValue>& row : scans[place].bundles.rows) {
      if (std::get<std::string>(row[1]) != "found") lacking[std::get<std::string>(row[0])].push_back(place);
    }
  }
  return lacking;
}

std::string bundle_plots_html(std::span<const CohortMember> scans, std::span<const CohortSeries> bundles) {
  const auto lacking = scans_without(scans);
  if (bundles.empty() && lacking.empty()) return "";
  std::vector<std::string> names;
  for (const CohortMember& scan : scans) names.push_back(scan.name());
  std::string html =
      "<h2>Bundles</h2>\n<p class=\"note\">Each dot is a scan, in the order of the subjects, and the line is "
      "their "
      "median. A <b>large orange dot</b> is far from the rest, and shows its name under the pointer.</p>\n";

  std::set<std::string_view> plotted;
  for (const CohortSeries& series : bundles) plotted.insert(series.bundle);
  std::vector<std::string> absent;
  absent.reserve(lacking.size());
  for (const auto& [bundle, places] : lacking) {
    absent.push_back(
        fmt::format("<b>{}</b>: {}", plot::escaped(bundle),
                    plotted.contains(bundle) ? plot::escaped(first_names(scans, places)) : "every scan"));
  }

  for (auto first = bundles.begin(); first != bundles.end();) {
    const auto last = std::find_if(
        first, bundles.end(), [&](const CohortSeries& series) { return series.measure != first->measure; });
    const std::string label = measure_words(first->measure);
    std::string figures;
    std::size_t marks = 0;
    for (const CohortSeries& series : std::span(first, last)) {
      marks += series.outliers.size();
      figures += fmt::format("<figure><figcaption><b>{}</b>, median {}</figcaption>{}</figure>\n",
                             plot::escaped(series.bundle), rounded_figure(series.median),
                             plot::dot_plot_svg({label, names, series.values, series.outliers, series.median},
                                                fmt::format("{} of {}", label, series.bundle)));
    }
    html +=
        fmt::format("<details id=\"{}\"{}><summary>{}{}</summary><div class=\"plots\">\n{}</div></details>\n",
                    first->measure, first == bundles.begin() ? " open" : "", label,
                    marks > 0 ? fmt::format(", with {}", count_of(marks, "mark")) : "", figures);
    first = last;
  }
  return html + list_card("not-found", plot::Level::unknown, "Missing or sparse",
                          "These have no measures, and so no dot.", absent);
}

}  // namespace

CohortGroups group_scans(std::span<const CohortMember> scans, const CohortComparison& comparison) {
  CohortGroups groups;
  for (std::size_t place = 0; place < scans.size(); ++place) {
    if (scans[place].failure || scans[place].is_unusable()) {
      (scans[place].failure ? groups.failed : groups.unusable).push_back(place);
      continue;
    }
    if (scans[place].verdict == plot::Level::caution) groups.care.push_back(place);
    if (!comparison.remarks[place].empty()) groups.standing_out.push_back(place);
  }
  return groups;
}

std::string count_verdicts(std::size_t scans, const CohortGroups& groups) {
  const std::size_t usable = scans - groups.care.size() - groups.unusable.size() - groups.failed.size();
  std::vector<std::string> shares;
  for (const auto& [count, word] : {std::pair{usable, "usable"},
                                    {groups.care.size(), "to use with care"},
                                    {groups.unusable.size(), "unusable"},
                                    {groups.failed.size(), "failed"}}) {
    if (count > 0) shares.push_back(fmt::format("{} {}", with_commas(count), word));
  }
  return fmt::format("{}: {}.", count_of(scans, "scan"), fmt::join(shares, ", "));
}

std::string causes_of_verdict(const CohortMember& scan) {
  std::vector<std::string> causes;
  for (const plot::Finding& fault : scan.faults) {
    if (fault.level == scan.verdict) causes.push_back(fmt::format("{}: {}", fault.topic, fault.headline));
  }
  return causes.empty() ? "Its report says why." : fmt::format("{}.", fmt::join(causes, "; "));
}

std::string cohort_report_html(std::span<const CohortMember> scans, const CohortComparison& comparison,
                               bool keeps_unusable) {
  const CohortGroups groups = group_scans(scans, comparison);
  plot::PageExtras extras = plot::sortable_table_extras();
  extras.style += kCohortStyle;
  return plot::extended_page_html(
      "Cohort", fmt::format("{} Joined by Tracta {}.", count_verdicts(scans.size(), groups), TRACTA_VERSION),
      banner_html(scans, groups) + cards_html(scans, comparison, groups, keeps_unusable) +
          quality_table_html(scans, comparison) + bundle_plots_html(scans, comparison.bundles),
      extras);
}

}  // namespace tracta::mri

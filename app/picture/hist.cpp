#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "base/io/csv.hpp"
#include "picture/histogram/histogram.hpp"
#include "picture/io/picture_file.hpp"
#include "picture/report/level_plot.hpp"

namespace tracta::app {
namespace {

/// Decoding takes longer than counting and goes in order, so several files are counted side by side.
std::vector<picture::NamedHistogram> count_images(const std::vector<std::string>& files, Channels channels,
                                                  const Execution& execution) {
  const auto at_once = static_cast<unsigned>(std::min<std::size_t>(files.size(), thread_count(execution)));
  std::vector<picture::NamedHistogram> results(files.size());
  std::vector<std::size_t> pages(files.size());
  Execution each = files.size() > 1 ? without_progress(execution) : execution;
  each.threads = thread_count(execution) / at_once;
  std::optional<Progress> progress;
  if (files.size() > 1) progress.emplace(execution, "Counting", files.size());
  parallel_for(at_once, files.size(), [&](std::size_t file, unsigned) {
    const auto open = [&] {
      std::unique_ptr<picture::PictureReader> picture = picture::open_picture(files[file]);
      pages[file] = picture->pages;
      return picture;
    };
    results[file] = {files[file], picture::histogram_of_bands(open, channels, each)};
    if (progress) progress->advance(1);
  });
  for (std::size_t file = 0; file < files.size(); ++file) {
    if (pages[file] > 1)
      warn(execution,
           fmt::format("{}: only the first of its {} pages is counted.", files[file], pages[file]));
  }
  return results;
}

void add_level_rows(Table& table, const picture::NamedHistogram& image, bool names_file) {
  const std::string file_cell = csv_text(image.name);
  for (std::size_t level = 0; level < image.histogram.counts[0].size(); ++level) {
    std::vector<std::string> row;
    if (names_file) row.push_back(file_cell);
    row.push_back(std::to_string(level));
    for (const auto& channel : image.histogram.counts) row.push_back(std::to_string(channel[level]));
    table.add_row(row);
  }
}

void run_hist(Session& session) {
  const std::vector<std::string>& files = session.arguments().texts("IMAGE");
  const auto channels = session.arguments().choice<Channels>("--channels");
  for (const std::string& file : files) session.outputs().protect(file);
  Table table(session);
  OutputFile* const plot = create_plot(session);
  std::vector<picture::NamedHistogram> images =
      session.timed("count", [&] { return count_images(files, channels, session.execution()); });

  std::vector<std::string> titles{"level", "count"};
  if (channels == Channels::rgb) titles = {"level", "r", "g", "b"};
  if (files.size() > 1) titles.insert(titles.begin(), "file");
  table.add_row(titles);
  std::uint64_t all_pixels = 0;
  std::set<std::string> devices;
  for (picture::NamedHistogram& image : images) {
    add_level_rows(table, image, files.size() > 1);
    const auto& counts = image.histogram.counts[0];
    const std::uint64_t pixels = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
    session.summary()["files"].push_back({{"file", image.name}, {"pixels", pixels}});
    all_pixels += pixels;
    for (const std::string_view device : split(image.histogram.device, ',')) devices.emplace(device);
    image.name = Path(image.name).filename();
  }
  if (plot != nullptr) plot->write(session.timed("plot", [&] { return picture::level_plot_png(images); }));
  const std::string counted_on = fmt::format("{}", fmt::join(devices, ","));
  session.summary().update({{"pixels", all_pixels}, {"device", counted_on}});
  session.say(fmt::format("Counted {} on {}.", count_of(all_pixels, "pixel"), counted_on));
  table.finish();
}

}  // namespace

Command hist_command() {
  return {
      .name = "hist",
      .summary = "Count an image's pixels at each of 256 levels",
      .example = "tracta hist slide.tif --channels rgb -o levels.csv --plot levels.png",
      .parameters =
          {
              {.name = "IMAGE",
               .help = "BMP, PNG, JPEG, TIFF, PGM or PPM files",
               .required = true,
               .repeats = true},
              table_parameter(),
              {"--plot", "OUT.png", "Also draw the histogram"},
              {"--channels", "C", "Count grey levels, or each colour apart", "grey", {"grey", "rgb"}},
          },
      .run = run_hist,
  };
}

}  // namespace tracta::app

#include "mri/volume_io/dcm2niix.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "base/core/limits.hpp"
#include "base/core/plugin.hpp"
#include "base/core/process.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"

namespace tracta::mri {
namespace {

constexpr const char* kConverterVariable = "TRACTA_DCM2NIIX";

std::string converter_program() {
  if (const char* named = std::getenv(kConverterVariable); named != nullptr && *named != '\0') return named;
  // pip puts the packages tracta and dcm2niix side by side.
  const Path of_pip = folder_of_this_code().parent_path() / "dcm2niix" / "dcm2niix";
  return access(of_pip.c_str(), X_OK) == 0 ? of_pip.string() : "dcm2niix";
}

/// The words of a line after its known start, or nothing if it starts otherwise.
std::optional<std::vector<std::string_view>> words_after(std::string_view line, std::string_view start) {
  if (!line.starts_with(start)) return std::nullopt;
  return words(line.substr(start.size()));
}

double logged_number(const std::vector<std::string_view>& parts, std::size_t index) {
  const double number = index < parts.size() ? parse_number(parts[index]).value_or(0) : 0;
  return std::isfinite(number) ? number : 0;
}

std::int64_t logged_integer(const std::vector<std::string_view>& parts, std::size_t index) {
  return index < parts.size()
             ? std::clamp<std::int64_t>(parse_integer(parts[index]).value_or(0), INT32_MIN, INT32_MAX)
             : 0;
}

}  // namespace

ConversionLog parse_conversion_log(std::string_view log) {
  ConversionLog found;
  Vec3 position{};
  DicomInstance* last = nullptr;
  // What is said of a series comes before the line that names it.
  LoggedSeries said;
  for (const std::string_view line : words(log, "\r\n")) {
    if (const auto at = words_after(line, " patient position (0020,0032)")) {
      position = {logged_number(*at, 0), logged_number(*at, 1), logged_number(*at, 2)};
    } else if (const auto file = words_after(line, " acq "); file && file->size() > 6) {
      // As in "3 img 3 ser 4 dim 574x574x1x1".
      const std::vector<std::string_view> size = words((*file)[6], "x");
      last = &found[logged_integer(*file, 4)].instances.emplace_back(
          DicomInstance{logged_integer(*file, 0),
                        logged_integer(*file, 2),
                        {logged_integer(size, 0), logged_integer(size, 1), logged_integer(size, 2)},
                        std::exchange(position, {})});
    } else if (const auto weighting = words_after(line, " DWI bxyz "); weighting && last != nullptr) {
      last->b = logged_number(*weighting, 0);
      last->direction = {logged_number(*weighting, 1), logged_number(*weighting, 2),
                         logged_number(*weighting, 3)};
    } else if (const auto slices = words_after(line, "DICOM images may be missing, expected ")) {
      said.stated_slices = logged_integer(*slices, 0);
    } else if (line.find("Interslice distance varies") != std::string_view::npos) {
      said.has_uneven_slices = true;
    } else if (line.starts_with("Unable to equalize slice distances")) {
      // Older versions give up on a series here, and never name it.
      said = {};
    } else if (line.starts_with("Convert ") && line.find(" DICOM as ") != std::string_view::npos) {
      LoggedSeries& series = found[logged_integer(words(line.substr(line.rfind('/') + 1), "_"), 0)];
      series.stated_slices = std::max(series.stated_slices, said.stated_slices);
      series.has_uneven_slices |= said.has_uneven_slices;
      series.converted_files += logged_integer(words(line), 1);
      said = {};
    }
  }
  for (auto& [number, series] : found) {
    std::vector<DicomInstance>& files = series.instances;
    std::ranges::sort(files, {}, [](const DicomInstance& file) {
      return std::tie(file.number, file.acquisition, file.position, file.b, file.direction);
    });
    files.erase(std::unique(files.begin(), files.end()), files.end());
  }
  return found;
}

ConversionLog run_dcm2niix(const Path& input, const Path& folder, const Execution& execution) {
  // Through a link, since dcm2niix cuts long paths short, converts a file's neighbours too, and shows its
  // arguments to every user of the machine.
  const Path link = folder / "in";
  std::error_code failure;
  const bool is_folder = is_directory(input, failure);
  if (!is_folder) create_directory(link, failure);
  if (!failure) create_symlink(absolute(input), is_folder ? link : link / "scan.dcm", failure);
  if (failure) throw system_error(folder, "make a link in it", failure.value());

  // `-g i` comes first, and sets aside the user's own defaults.
  const std::string program = converter_program();
  const Path log = folder / "log";
  const ProgramEnd end = run_program({program, "-g", "i", "-v", "1", "-b", "y", "-ba", "y", "-z", "n", "-f",
                                      "%s_%k", "-o", folder.string(), link.string()},
                                     log, execution);
  if (end.start_error != 0) {
    throw file_error(
        input,
        fmt::format("DICOM needs the program dcm2niix, and {} cannot be started ({})", program,
                    std::strerror(end.start_error)),
        fmt::format("Install it with `apt-get install dcm2niix` or `pip install dcm2niix`, or name it in {}",
                    kConverterVariable));
  }
  const std::string text = open_file(log)->read_text(kMaxTextFileBytes);
  // A status above 0 may concern only one series of many, so the caller judges each.
  if (end.signal != 0 || text.find("dcm2nii") == std::string::npos) {
    throw file_error(input,
                     end.signal != 0
                         ? fmt::format("{} was ended by signal {}", program, end.signal)
                         : fmt::format("{} did not run, and ended with status {}", program, end.status),
                     "Run it on these files yourself to see why, or install a newer one");
  }
  return parse_conversion_log(text);
}

}  // namespace tracta::mri

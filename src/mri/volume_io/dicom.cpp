#include "mri/volume_io/dicom.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/scratch_folder.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "base/io/suffixes.hpp"
#include "mri/volume_io/bids.hpp"
#include "mri/volume_io/dcm2niix.hpp"
#include "mri/volume_io/dicom_gaps.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/sidecar_file.hpp"

namespace tracta::mri {
namespace {

/// An image that dcm2niix wrote.
struct ConvertedImage {
  Path file;
  std::string study;
};

/// By series number, without the phase and what the converter sets apart as derived. A series of those alone
/// has an empty list.
std::map<std::int64_t, std::vector<ConvertedImage>> converted_images(const Path& folder) {
  std::map<std::int64_t, std::vector<ConvertedImage>> images;
  for (const std::string& name : file_names_in(folder)) {
    if (!name.ends_with(".nii")) continue;
    const std::string stem = stem_of_image(name);
    const std::vector<std::string_view> parts = split(stem, '_');
    const auto is_set_apart = [](std::string_view part) {
      return std::ranges::count(words("ADC ph real imaginary fieldmaphz"), part) > 0;
    };
    const auto number = parse_integer(parts[0]);
    if (!number) continue;
    images.try_emplace(*number);
    if (std::ranges::any_of(parts, is_set_apart)) continue;
    const std::string_view study = parts.size() > 1 ? parts[1] : "";
    images[*number].push_back(
        {folder / name, std::string(study.substr(0, study.find_first_not_of("0123456789.")))});
  }
  return images;
}

bool has_word(const HeaderKeys& keys, std::string_view name, std::string_view word) {
  return std::ranges::any_of(values_of(keys, name), [&](const std::string& value) {
    const std::string lower = lower_case(value);
    return std::ranges::count(words(lower, "\\_ "), word) > 0;
  });
}

bool has_weighting(double b, const Vec3& direction) { return b > kMaxUnweightedB && norm(direction) > 0; }

/// Nothing for an image of any other kind, such as an anatomical scan, a BOLD run or a scanner's own map.
std::optional<DicomSeries> read_converted(const Path& file, std::int64_t number) {
  const auto beside = [&](const char* extension) { return Path(file).replace_extension(extension); };
  DicomSeries series{.number = number, .header = read_image_header(file, {})};
  ImageHeader& header = series.header;
  if (exists(beside(".json"))) header.keys = read_sidecar_keys(beside(".json"));
  header.gradients.emplace(header.image.volumes);
  const bool has_table = exists(beside(".bval"));
  if (has_table) {
    const Execution noting{.on_warning = [&](std::string_view message) {
      series.warnings.emplace_back(message);
      replace_all(series.warnings.back(), beside(".bvec").native(), kDicomName);
    }};
    header.gradients = read_fsl_gradients(beside(".bval"), beside(".bvec"), header, noting).gradients;
  }
  series.is_weighted = std::ranges::any_of(
      *header.gradients, [](const Gradient& one) { return has_weighting(one.b, one.direction); });
  if (!series.is_weighted) {
    const HeaderKeys& keys = header.keys;
    const bool is_spin_echo_planar =
        has_word(keys, "ScanningSequence", "ep") && has_word(keys, "ScanningSequence", "se");
    if (!(has_table || is_spin_echo_planar || has_word(keys, "ImageType", "diffusion")) ||
        has_word(keys, "ImageType", "derived") ||
        std::ranges::max(*header.gradients, {}, &Gradient::b).b > kMaxUnweightedB) {
      return std::nullopt;
    }
  }
  // A mapping outlives its file's name.
  header.image = read_image(header, {});
  header.measurement_frame = fsl_frame(header.image.grid);
  header.storage = {};
  header.path = kDicomName;
  header.format = kDicomName;
  return series;
}

std::optional<DicomSeries> assemble_series(std::int64_t number, const std::vector<ConvertedImage>& images,
                                           const LoggedSeries& logged, bool was_converted) {
  std::vector<DicomSeries> parts;
  bool is_unreadable = !was_converted;
  for (const ConvertedImage& image : images) {
    try {
      if (auto part = read_converted(image.file, number)) parts.push_back(std::move(*part));
    } catch (const Error&) {
      // Its message names the temporary file, and so the study.
      is_unreadable = true;
    }
  }
  const bool was_weighted = std::ranges::any_of(
      logged.instances, [](const DicomInstance& file) { return has_weighting(file.b, file.direction); });
  // dcm2niix writes no table for a single weighted volume or a trace image, which must not pass for b=0.
  if (std::ranges::any_of(parts, &DicomSeries::is_weighted) ||
      std::ranges::any_of(logged.instances,
                          [](const DicomInstance& file) { return file.b > kMaxUnweightedB; }))
    std::erase_if(parts, [](const DicomSeries& part) { return !part.is_weighted; });
  if (parts.empty() && !(is_unreadable && was_weighted)) return std::nullopt;

  DicomSeries series = parts.empty() ? DicomSeries{.number = number, .is_weighted = true} : parts.front();
  const SeriesGaps gaps = find_gaps(logged, series.header.image.grid.size,
                                    has_word(series.header.keys, "Manufacturer", "philips"));
  if (!gaps.doubt.empty())
    series.warnings.push_back(fmt::format("{}: series {} {}.", kDicomName, number, gaps.doubt));
  if (std::ranges::any_of(images,
                          [&](const ConvertedImage& image) { return image.study != images[0].study; })) {
    series.fault = "is there from several examinations";
  } else if (!gaps.fault.empty()) {
    series.fault = gaps.fault;
  } else if (is_unreadable) {
    series.fault =
        "could not be converted: a file of it is cut short or in a form that dcm2niix cannot read, or "
        "$TMPDIR is full";
  } else if (parts.size() > 1) {
    series.fault = fmt::format("falls into {} images, such as echoes or coils", parts.size());
  }
  return series;
}

std::string series_list(const DicomInput& input, bool is_weighted) {
  std::vector<std::string> shown;
  for (const DicomSeries& series : input.series) {
    if (series.is_weighted == is_weighted) shown.push_back(describe_series(series));
  }
  return fmt::to_string(fmt::join(shown, "; "));
}

}  // namespace

bool is_dicom_file(const Path& path) {
  std::error_code missing;
  if (!is_regular_file(path, missing)) return false;
  const std::string start = first_bytes(path, 132);
  return (start.size() == 132 && start.ends_with("DICM")) || has_suffix(path, "dcm ima");
}

bool seems_to_be_dicom(const Path& path) {
  constexpr std::size_t kMostTried = 200;
  std::error_code failure;
  if (!is_directory(path, failure)) return is_dicom_file(path);
  std::filesystem::recursive_directory_iterator entry(
      path, std::filesystem::directory_options::skip_permission_denied, failure);
  for (std::size_t tried = 0; !failure && entry != decltype(entry)() && tried < kMostTried; ++tried) {
    if (is_dicom_file(entry->path())) return true;
    entry.increment(failure);
  }
  return false;
}

std::shared_ptr<const DicomInput> convert_dicom(const Path& path, const Execution& execution) {
  const ScratchFolder scratch;
  ConversionLog log = run_dcm2niix(path, scratch.path(), execution);
  auto images = converted_images(scratch.path());
  if (log.empty() && images.empty()) {
    throw file_error(
        path, "it holds no DICOM image",
        "Give a scan's own file, or the folder of a DICOM series, or one up to five levels above that");
  }
  for (const auto& [number, files] : images) log.try_emplace(number);
  DicomInput input{path};
  std::map<std::string, std::size_t> studies;
  for (const auto& [number, logged] : log) {
    throw_if_cancelled(execution);
    const bool was_converted = images.contains(number);
    auto series = assemble_series(number, images[number], logged, was_converted);
    if (!series) continue;
    if (!images[number].empty())
      series->study = studies.emplace(images[number][0].study, studies.size()).first->second;
    input.series.push_back(std::move(*series));
  }
  return std::make_shared<const DicomInput>(std::move(input));
}

std::string describe_series(const DicomSeries& series) {
  if (!series.fault.empty()) return fmt::format("{} (which {})", series.number, series.fault);
  const Image& image = series.header.image;
  const std::vector<std::string>& phase = values_of(series.header.keys, "PhaseEncodingDirection");
  return fmt::format("{} ({}, {}, b up to {:.0f}{})", series.number, fmt::join(image.grid.size, " x "),
                     count_of(image.volumes, "volume"),
                     std::ranges::max(*series.header.gradients, {}, &Gradient::b).b,
                     phase.empty() ? "" : ", phase encoding " + phase.front());
}

const DicomSeries& choose_series(const DicomInput& input, std::optional<std::int64_t> number) {
  const auto weighted = std::ranges::count(input.series, true, &DicomSeries::is_weighted);
  if (number) {
    const auto named = std::ranges::find(input.series, *number, &DicomSeries::number);
    if (named != input.series.end()) return *named;
  } else if (weighted == 1) {
    return *std::ranges::find(input.series, true, &DicomSeries::is_weighted);
  }
  if (weighted == 0) {
    throw file_error(
        input.path,
        "it holds no diffusion series" +
            (input.series.empty() ? "" : ", only b=0 volumes in series " + series_list(input, false)),
        "Give the folder with all the files of a diffusion scan");
  }
  throw file_error(
      input.path,
      number ? fmt::format("it holds no diffusion series {}, only {}", *number, series_list(input, true))
             : fmt::format("it holds {} diffusion series: {}", weighted, series_list(input, true)),
      "Choose one by its number with --series");
}

ImageHeader header_of_series(const std::shared_ptr<const DicomInput>& input, const DicomSeries& series,
                             const Execution& execution) {
  if (!series.fault.empty()) {
    throw file_error(
        input->path, fmt::format("series {} {}", series.number, series.fault),
        "Give a folder with all the files of that one series, or run dcm2niix yourself and give its image");
  }
  for (const std::string& warning : series.warnings) warn(execution, warning);
  ImageHeader header = series.header;
  header.dicom = input;
  header.dicom_series = series.number;
  return header;
}

ImageHeader read_scan_header(const Path& path, std::optional<std::int64_t> series,
                             const Execution& execution) {
  if (std::error_code missing; is_directory(path, missing) || is_dicom_file(path)) {
    const auto input = convert_dicom(path, execution);
    return header_of_series(input, choose_series(*input, series), execution);
  }
  ImageHeader header = read_image_header(path, execution);
  if (series) throw UsageError(fmt::format("{}: it is not DICOM, so leave out --series.", path.string()));
  return header;
}

}  // namespace tracta::mri

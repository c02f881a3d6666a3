#include "mri/pipeline/series_join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/math/algebra.hpp"
#include "mri/pipeline/inputs.hpp"
#include "mri/pipeline/reversed_series.hpp"
#include "mri/pipeline/series_match.hpp"
#include "mri/preprocess/series.hpp"
#include "mri/volume_io/dicom.hpp"

namespace tracta::mri {
namespace {

/// Without its samples.
Scan outline_of(const ImageHeader& header) {
  Scan scan{header, {header.image.grid}};
  Job unrecorded;
  load_acquisition(scan, unrecorded);
  return scan;
}

std::size_t weighted_volumes(const ImageHeader& header) {
  Job unrecorded;
  // A reversed series of b=0 volumes often comes without a table.
  const GradientTable table = table_of_series(header, unrecorded);
  return static_cast<std::size_t>(
      std::ranges::count_if(table.gradients, [](const Gradient& one) { return one.b > kMaxUnweightedB; }));
}

/// The way with more weighted volumes, or else the one that runs backwards, to the left or down, so that a
/// scan gives the same result from DICOM as from BIDS.
bool leads(std::span<const ImageHeader> ours, std::span<const ImageHeader> opposite) {
  std::array<std::size_t, 2> counts{};
  for (const ImageHeader& header : ours) counts[0] += weighted_volumes(header);
  for (const ImageHeader& header : opposite) counts[1] += weighted_volumes(header);
  if (counts[0] != counts[1]) return counts[0] > counts[1];
  const SignedAxis direction = common_direction(outline_of(ours[0]).acquisition).value();
  return reordered(direction, order_towards(ours[0].image.grid, kIdentity)).sign < 0;
}

bool is_of_shell(const Gradient& gradient, double b) {
  return b <= kMaxUnweightedB ? gradient.b <= kMaxUnweightedB : std::abs(gradient.b - b) <= 0.02 * b;
}

/// The mean of the head over the volumes of one shell, which hardly changes as the head moves.
double brightness_of(const Image& image, std::span<const Gradient> gradients, double b) {
  std::vector<float> values(image.grid.voxel_count());
  const auto mean_above = [&](double least) {
    double sum = 0, count = 0;
    for (const float value : values) {
      sum += value > least ? value : 0;
      count += value > least ? 1 : 0;
    }
    return count > 0 ? sum / count : 0;
  };
  double sum = 0, count = 0;
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    if (!is_of_shell(gradients[volume], b)) continue;
    copy_volume(image, volume, values);
    sum += mean_above(mean_above(-1));
    ++count;
  }
  return sum / count;
}

/// What brings `part` to the brightness of the volumes before it, by the lowest shell that both have.
float gain_for(const Scan& part, const Scan& before, const Job& job) {
  double b = INFINITY;
  for (const Gradient& own : part.table.gradients) {
    const auto is_shared = [&](const Gradient& other) { return is_of_shell(other, own.b); };
    if (std::ranges::any_of(before.table.gradients, is_shared)) b = std::min(b, own.b);
  }
  const double gain = std::isinf(b) ? NAN
                                    : brightness_of(before.image, before.table.gradients, b) /
                                          brightness_of(part.image, part.table.gradients, b);
  if (std::isnormal(gain)) return static_cast<float>(gain);
  warn(job.execution, fmt::format("{}: it has no b-value in common with the series before it, so its "
                                  "brightness could not be matched to theirs.",
                                  part.header.path.filename().string()));
  return 1;
}

/// `first` is the first of `series`, loaded. Scanners set their gain anew for each series.
Scan concatenated(Scan first, std::span<const ImageHeader> series, Job& job) {
  if (series.size() == 1) return first;
  std::size_t volumes = 0;
  for (const ImageHeader& header : series) volumes += header.image.volumes;
  const FloatImage joined(first.image.grid, volumes);
  read_samples(first.image, 0, joined.values.first(sample_count(first.image)));
  first.image = joined.image;
  first.table.vector_lengths.clear();
  std::vector<Gradient>& gradients = first.table.gradients;
  std::vector<PhaseEncoding>& encodings = first.acquisition.phase_encodings;
  for (const ImageHeader& header : series.subspan(1)) {
    // Here a missing table is a fault, since the volumes would pass for b=0.
    if (weighted_volumes(series[0]) > 0) load_gradients(header, {}, job);
    const Scan part = load_onto(header, order_onto(header.image.grid, first.image.grid).value(), first, job);
    const std::span<float> values =
        joined.values.subspan(gradients.size() * joined.image.grid.voxel_count(), sample_count(part.image));
    read_samples(part.image, 0, values);
    const float gain = gain_for(part, first, job);
    for (float& value : values) value *= gain;
    gradients.insert(gradients.end(), part.table.gradients.begin(), part.table.gradients.end());
    encodings.insert(encodings.end(), part.acquisition.phase_encodings.begin(),
                     part.acquisition.phase_encodings.end());
  }
  if (encodings.size() != volumes) encodings.clear();
  return first;
}

std::string names_of_series(std::span<const ImageHeader> series) {
  std::vector<std::string> names;
  for (const ImageHeader& header : series) names.push_back(header.path.filename());
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

SeriesPair join_series(std::span<const ImageHeader> series, bool takes_reversed, Job& job) {
  std::vector<ImageHeader> ours, opposite;
  const Scan first = outline_of(series.front());
  for (const ImageHeader& header : series)
    (polarity_of(header, first) == Polarity::opposite ? opposite : ours).push_back(header);
  if (!opposite.empty() && !leads(ours, opposite)) ours.swap(opposite);

  SeriesPair pair{concatenated(load_whole_scan(note_image(ours[0], job), {}, job), ours, job)};
  if (ours.size() > 1) pair.summary.lines.push_back(fmt::format("Joined {}.", names_of_series(ours)));
  if (opposite.empty()) {
    // A field map that names any of the runs serves them all.
    for (std::size_t run = 0; takes_reversed && ours.size() > 1 && run < ours.size() && !pair.reversed;
         ++run) {
      Scan named = pair.scan;
      named.header.path = ours[run].path;
      pair.reversed = find_reversed_series(named, job).scan;
    }
    return pair;
  }
  if (!takes_reversed) {
    if (std::ranges::any_of(opposite, [](const ImageHeader& header) { return weighted_volumes(header) > 0; }))
      warn(job.execution,
           fmt::format("left out {}, since opposite phase encodings are joined only by the step distortion.",
                       names_of_series(opposite)));
    return pair;
  }
  const AxisOrder order = order_onto(opposite[0].image.grid, pair.scan.image.grid).value();
  pair.reversed = concatenated(load_onto(opposite[0], order, pair.scan, job), opposite, job);
  pair.summary.lines.push_back(fmt::format("Took {} as the reversed series.", names_of_series(opposite)));
  return pair;
}

ImageHeader read_paired_header(const Path& path, std::optional<std::int64_t> series,
                               const Execution& execution) {
  if (std::error_code missing; series || !(is_directory(path, missing) || is_dicom_file(path)))
    return read_scan_header(path, series, execution);
  const auto input = convert_dicom(path, execution);
  std::vector<const DicomSeries*> weighted;
  for (const DicomSeries& one : input->series) {
    if (one.is_weighted) weighted.push_back(&one);
  }
  if (weighted.size() == 2 && weighted[0]->study == weighted[1]->study && weighted[0]->fault.empty() &&
      weighted[1]->fault.empty()) {
    const ImageHeader first = header_of_series(input, *weighted[0], {}),
                      second = header_of_series(input, *weighted[1], {});
    if (order_onto(second.image.grid, first.image.grid) &&
        polarity_of(second, outline_of(first)) == Polarity::opposite)
      series = weighted[leads({&first, 1}, {&second, 1}) ? 0 : 1]->number;
  }
  return header_of_series(input, choose_series(*input, series), execution);
}

SeriesPair load_series_pair(const Path& path, std::optional<std::int64_t> series,
                            const GradientSource& gradients, const std::optional<Path>& reversed, Job& job) {
  const ImageHeader header =
      job.timed("read", [&] { return read_paired_header(path, series, job.execution); });
  SeriesPair pair{load_whole_scan(note_image(header, job), gradients, job)};
  if (reversed) pair.reversed = load_reversed_series(*reversed, pair.scan, job);
  if (header.dicom)
    pair.summary.lines.push_back(fmt::format(
        "Took DICOM series {}.", describe_series(choose_series(*header.dicom, header.dicom_series))));
  return pair;
}

}  // namespace tracta::mri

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

/// The mean of the head in its first unweighted volume, which hardly changes as the head moves. 0 without
/// one.
double brightness_of(const Scan& scan) {
  const std::vector<Gradient>& gradients = scan.table.gradients;
  const auto unweighted =
      std::ranges::find_if(gradients, [](const Gradient& one) { return one.b <= kMaxUnweightedB; });
  if (unweighted == gradients.end()) return 0;
  std::vector<float> values(scan.image.grid.voxel_count());
  copy_volume(scan.image, static_cast<std::size_t>(unweighted - gradients.begin()), values);
  const auto mean_above = [&](double least) {
    double sum = 0, count = 0;
    for (const float value : values) {
      sum += value > least ? value : 0;
      count += value > least ? 1 : 0;
    }
    return count > 0 ? sum / count : 0;
  };
  return mean_above(mean_above(-1));
}

/// `first` is the first of `series`, loaded. Scanners set their gain anew for each series.
Scan concatenated(Scan first, std::span<const ImageHeader> series, Job& job) {
  if (series.size() == 1) return first;
  std::size_t volumes = 0;
  for (const ImageHeader& header : series) volumes += header.image.volumes;
  const FloatImage joined(first.image.grid, volumes);
  double brightness = 0;
  const auto place = [&](const Scan& part, std::size_t start) {
    const std::span<float> values =
        joined.values.subspan(start * joined.image.grid.voxel_count(), sample_count(part.image));
    read_samples(part.image, 0, values);
    const double own = brightness_of(part);
    if (brightness == 0) brightness = own;
    if (own == 0) return;
    for (float& value : values) value *= static_cast<float>(brightness / own);
  };
  place(first, 0);
  first.image = joined.image;
  first.table.vector_lengths.clear();
  std::vector<Gradient>& gradients = first.table.gradients;
  std::vector<PhaseEncoding>& encodings = first.acquisition.phase_encodings;
  for (const ImageHeader& header : series.subspan(1)) {
    // Here a missing table is a fault, since the volumes would pass for b=0.
    if (weighted_volumes(series[0]) > 0) load_gradients(header, {}, job);
    const Scan part = load_onto(header, order_onto(header.image.grid, first.image.grid).value(), first, job);
    place(part, gradients.size());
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
  if (opposite.empty()) return pair;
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

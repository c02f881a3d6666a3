#include "mri/volume_io/dicom_gaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/math/algebra.hpp"
#include "tracta/diffusion.hpp"

namespace tracta::mri {
namespace {

/// The files at one place, by rising number.
using SliceFiles = std::vector<DicomInstance>;

/// In their order in space.
std::vector<SliceFiles> files_by_slice(const std::vector<DicomInstance>& files) {
  constexpr double kSamePlaceMm = 0.02;
  std::vector<SliceFiles> slices;
  for (const DicomInstance& file : files) {
    const auto known = std::ranges::find_if(slices, [&](const SliceFiles& slice) {
      return norm(slice[0].position - file.position) < kSamePlaceMm;
    });
    (known != slices.end() ? *known : slices.emplace_back()).push_back(file);
  }
  const Vec3 across = slices.back()[0].position - slices.front()[0].position;
  std::ranges::sort(slices, {}, [&](const SliceFiles& slice) { return dot(slice[0].position, across); });
  return slices;
}

/// Above 1 for files of different volumes. Some scanners state b and its direction a little differently in
/// each slice.
double weighting_distance(const DicomInstance& a, const DicomInstance& b) {
  const double in_b = std::abs(a.b - b.b) / (kMaxUnweightedB + 0.05 * std::max(std::abs(a.b), std::abs(b.b)));
  const double apart = std::min(norm(a.direction - b.direction), norm(a.direction + b.direction));
  return std::max(in_b, std::min(a.b, b.b) > 2 * kMaxUnweightedB ? apart / 0.1 : 0);
}

bool have_same_volumes(const SliceFiles& first, SliceFiles other) {
  if (first.size() != other.size()) return false;
  for (const DicomInstance& file : first) {
    const auto twin = std::ranges::min_element(other, {}, std::bind_front(weighting_distance, file));
    if (weighting_distance(file, *twin) > 1) return false;
    other.erase(twin);
  }
  return true;
}

std::string fault_among_slices(const std::vector<SliceFiles>& slices) {
  const auto [fewest, most] = std::ranges::minmax_element(slices, {}, &SliceFiles::size);
  if (fewest->size() != most->size()) {
    return fmt::format("has missing slices: slice {} of {} is in only {} of its {} volumes",
                       fewest - slices.begin() + 1, slices.size(), fewest->size(), most->size());
  }
  if (!std::ranges::all_of(slices, std::bind_front(have_same_volumes, slices.front())))
    return "has missing slices: they do not all have the same diffusion weightings";
  std::vector<double> steps;
  for (std::size_t slice = 1; slice < slices.size(); ++slice)
    steps.push_back(norm(slices[slice][0].position - slices[slice - 1][0].position));
  if (steps.empty()) return {};
  const auto [least, greatest] = std::ranges::minmax(steps);
  if (greatest < 1.5 * least) return {};
  return fmt::format("has missing slices: two lie {:.3g} mm apart, and others {:.3g} mm", greatest, least);
}

/// The first number that the files skip, or 0.
std::int64_t skipped_number(const std::vector<DicomInstance>& files) {
  const auto before = std::ranges::adjacent_find(
      files, [](const DicomInstance& a, const DicomInstance& b) { return b.number > a.number + 1; });
  return before == files.end() ? 0 : before->number + 1;
}

/// Whether each slice's files are numbered in a row but for a gap, which is at the same volume in all.
bool skip_same_volume(const std::vector<SliceFiles>& slices) {
  const auto gap_in = [](const SliceFiles& slice) {
    return skipped_number(slice) == 0 ? 0 : skipped_number(slice) - slice[0].number;
  };
  const std::int64_t gap = gap_in(slices.front());
  return gap > 1 &&
         std::ranges::all_of(slices, [&](const SliceFiles& slice) { return gap_in(slice) == gap; });
}

}  // namespace

SeriesGaps find_gaps(const LoggedSeries& series, const std::array<std::size_t, 3>& size, bool is_philips) {
  const std::vector<DicomInstance>& files = series.instances;
  SeriesGaps gaps;
  if (std::cmp_greater(series.stated_slices, size[2])) {
    gaps.doubt = fmt::format("has {} neighbouring slices of the {} that its headers speak of", size[2],
                             series.stated_slices);
  }
  if (files.size() > 1) {
    const auto [columns, rows, frames] = files.front().size;
    const bool is_mosaic = size[0] > 0 && std::cmp_greater(columns * rows, size[0] * size[1]);
    const bool has_whole_volumes = frames > 1 || is_mosaic;
    const std::vector<SliceFiles> slices =
        has_whole_volumes ? std::vector<SliceFiles>() : files_by_slice(files);
    // Without an image, a mosaic passes for one slice.
    if (!slices.empty()) gaps.fault = fault_among_slices(slices);
    const std::int64_t skipped = has_whole_volumes && files.front().number > 1 ? 1 : skipped_number(files);
    if (gaps.fault.empty() && !is_philips && size[0] > 0 && skipped != 0) {
      gaps.fault = fmt::format("has missing {}: no file has the instance number {}",
                               has_whole_volumes ? "volumes" : "slices or volumes", skipped);
    }
    // Some scanners number on from an earlier series, so a late start alone proves nothing.
    if (gaps.fault.empty() && files.front().number > 1 &&
        std::ranges::min(files, {}, &DicomInstance::b).b > kMaxUnweightedB)
      gaps.fault = fmt::format("has missing volumes: it starts at instance number {}, and has none at b=0",
                               files.front().number);
    if (!slices.empty() && skip_same_volume(slices))
      gaps.doubt += fmt::format("{}may lack a volume, since every slice skips an instance number",
                                gaps.doubt.empty() ? "" : ", and ");
  }
  if (gaps.fault.empty() && !is_philips && size[0] > 0 && series.converted_files < std::ssize(files))
    gaps.fault =
        fmt::format("has a file that is cut short or holds no image: only {} of its {} could be converted",
                    series.converted_files, files.size());
  if (gaps.fault.empty() && series.has_uneven_slices)
    gaps.fault = "has missing slices: they are not evenly spaced";
  return gaps;
}

}  // namespace tracta::mri

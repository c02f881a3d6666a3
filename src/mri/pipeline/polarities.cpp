#include "mri/pipeline/polarities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/reversed_series.hpp"
#include "mri/pipeline/series_match.hpp"
#include "mri/preprocess/displacements.hpp"
#include "mri/preprocess/series.hpp"
#include "mri/volume_io/axis_order.hpp"

namespace tracta::mri {
namespace {

/// A direction such as AP runs from the first side to the second.
SignedAxis parse_phase_encoding(const std::string& text, const Grid& grid) {
  constexpr std::string_view kSides = "lrpais";
  const std::string letters = lower_case(trimmed(text)), codes = lower_case(axis_codes(grid));
  if (letters.size() == 2 && kSides.find(letters[0]) != std::string_view::npos &&
      kSides[kSides.find(letters[0]) ^ 1U] == letters[1]) {
    const std::size_t axis = codes.find_first_of(letters);
    return {axis, codes.at(axis) == letters[1] ? 1 : -1};
  }
  if (const auto axis = parse_axis(letters)) return *axis;
  throw UsageError(
      fmt::format("--phase-encode takes i, j or k, with - after it for the way to lower indices, or AP, PA, "
                  "LR, RL, IS or SI, not {}.",
                  excerpt(text)));
}

/// No phase is encoded across the slices, so a scan that says so was turned since. Slices are thicker than
/// their voxels are wide, or else fewer.
void settle_slice_axis(Scan& scan) {
  const std::vector<PhaseEncoding>& encodings = scan.acquisition.phase_encodings;
  const auto is_encoded = [&](std::size_t axis) {
    return std::ranges::count(encodings, axis, &PhaseEncoding::axis) > 0;
  };
  if (!is_encoded(scan.acquisition.slice_axis)) return;
  const Grid& grid = scan.image.grid;
  const std::size_t a = (scan.acquisition.slice_axis + 1) % 3, b = (scan.acquisition.slice_axis + 2) % 3;
  if (is_encoded(a) && is_encoded(b))
    throw file_error(scan.header.path, "its volumes are phase encoded along all three axes",
                     "Clean each series by itself");
  const Vec3 sides = voxel_size(grid);
  const double in_plane = sides[scan.acquisition.slice_axis],
               odder = std::abs(sides[a] - in_plane) - std::abs(sides[b] - in_plane);
  const bool prefers_a = std::abs(odder) > 1e-3 * in_plane ? odder > 0 : grid.size[a] < grid.size[b];
  scan.acquisition.slice_axis = is_encoded(b) || (!is_encoded(a) && prefers_a) ? a : b;
}

bool differs(const PhaseEncoding& a, const PhaseEncoding& b) { return a.axis != b.axis || a.sign != b.sign; }

bool has_unweighted_volume(const Scan& scan) {
  return scan.table.gradients[reference_volume(scan.table.gradients)].b <= kMaxUnweightedB;
}

/// Whether just one of the scan's reference and the other's `volume` has been cut to a mask. The field would
/// squeeze the other's scalp into the brain, and the two would then agree. Slices that are empty in either do
/// not count.
bool is_one_masked(const Scan& scan, const Image& other, std::size_t volume) {
  constexpr double kMostUnmatchedShare = 0.08;
  const Size& size = scan.image.grid.size;
  const std::size_t axis = scan.acquisition.slice_axis, run = strides_of(size)[axis];
  std::array<std::vector<float>, 2> volumes;
  for (std::vector<float>& values : volumes) values.resize(size[0] * size[1] * size[2]);
  copy_volume(scan.image, reference_volume(scan.table.gradients), volumes[0]);
  copy_volume(other, volume, volumes[1]);
  std::array<double, 2> shares{};
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<double> matched(size[axis]), unmatched(size[axis]);
    for (std::size_t part = 0; part < volumes[side].size() / run; ++part) {
      double both = 0, alone = 0;
      for (std::size_t voxel = part * run; voxel < (part + 1) * run; ++voxel)
        (volumes[1 - side][voxel] == 0 ? alone : both) += std::abs(volumes[side][voxel]);
      matched[part % size[axis]] += both;
      unmatched[part % size[axis]] += alone;
    }
    double total = 0;
    for (std::size_t slice = 0; slice < size[axis]; ++slice) {
      if (matched[slice] == 0) continue;
      shares[side] += unmatched[slice];
      total += matched[slice] + unmatched[slice];
    }
    if (total > 0) shares[side] /= total;
  }
  return std::abs(shares[0] - shares[1]) > kMostUnmatchedShare;
}

/// Returns why it cannot serve, as a clause, or nothing.
std::string oppose(Scan& scan, Scan& reversed, const CleanSettings& settings, bool& knows_sign) {
  std::vector<PhaseEncoding>&ours = scan.acquisition.phase_encodings,
  &theirs = reversed.acquisition.phase_encodings;
  if (reversed.sidecar.value("DistortionCorrected", false))
    return "its distortion has been corrected already";
  if (!has_unweighted_volume(reversed)) return "it has no unweighted volume";
  if (is_one_masked(scan, reversed.image, reference_volume(reversed.table.gradients)))
    return "only one of it and the scan has been cut to a mask, so they do not show the same tissue";
  if (ours.empty() && theirs.empty())
    return "neither it nor the scan states the phase encoding, which --phase-encode gives";
  if (ours.empty()) ours.assign(scan.image.volumes, {theirs[0].axis, -theirs[0].sign});
  if (std::ranges::adjacent_find(ours, differs) != ours.end() ||
      std::ranges::adjacent_find(theirs, differs) != theirs.end())
    return "the volumes of one of the two differ in their phase encoding";
  const PhaseEncoding stated = theirs.empty() ? PhaseEncoding{ours[0].axis} : theirs[0];
  if (!settings.phase_encoding && (stated.axis != ours[0].axis || stated.sign * ours[0].sign > 0))
    return fmt::format("its phase encoding is {}, which is not the opposite of the scan's {}",
                       axis_name({stated.axis, stated.sign}), axis_name({ours[0].axis, ours[0].sign}));
  const int sign = ours[0].sign != 0 ? ours[0].sign : -stated.sign;
  knows_sign = sign != 0;
  for (PhaseEncoding& encoding : ours) encoding.sign = knows_sign ? sign : 1;
  theirs.assign(reversed.image.volumes,
                {ours[0].axis, -ours[0].sign, settings.readout_seconds.value_or(stated.readout_seconds)});
  return "";
}

/// Those that are not known are taken to be like the rest. Returns false where none is known.
bool fill_readouts(Scan& scan, std::optional<Scan>& reversed) {
  constexpr double kUsualReadoutSeconds = 0.05;
  std::vector<PhaseEncoding*> all;
  all.reserve(scan.image.volumes);
  for (PhaseEncoding& encoding : scan.acquisition.phase_encodings) all.push_back(&encoding);
  if (reversed) {
    for (PhaseEncoding& encoding : reversed->acquisition.phase_encodings) all.push_back(&encoding);
  }
  const double known = std::ranges::max(all, {}, &PhaseEncoding::readout_seconds)->readout_seconds;
  for (PhaseEncoding* encoding : all) {
    if (encoding->readout_seconds == 0) encoding->readout_seconds = known > 0 ? known : kUsualReadoutSeconds;
  }
  return known > 0;
}

void keep_first_unweighted(Scan& series) {
  std::vector<Gradient>& gradients = series.table.gradients;
  const auto volume = static_cast<std::size_t>(
      std::ranges::find_if(gradients, [](const Gradient& one) { return one.b <= kMaxUnweightedB; }) -
      gradients.begin());
  const FloatImage kept(series.image.grid, 1);
  copy_volume(series.image, volume, kept.values);
  series.image = kept.image;
  gradients = {gradients.at(volume)};
  series.table.vector_lengths.clear();
  series.acquisition.phase_encodings = {series.acquisition.phase_encodings.at(volume)};
}

}  // namespace

void apply_encoding_settings(Scan& scan, const std::optional<Scan>& reversed, const CleanSettings& settings) {
  std::vector<PhaseEncoding>& encodings = scan.acquisition.phase_encodings;
  if (settings.phase_encoding) {
    // It may correct what the files say of the direction, but not of how two directions stand to each other.
    if (std::ranges::adjacent_find(encodings, differs) != encodings.end())
      throw file_error(scan.header.path, "its volumes differ in their phase encoding, as its header says",
                       "Leave out --phase-encode");
    const std::vector<PhaseEncoding> theirs =
        reversed ? reversed->acquisition.phase_encodings : std::vector<PhaseEncoding>();
    if (!encodings.empty() && !theirs.empty() && encodings[0].sign != 0 && !differs(encodings[0], theirs[0]))
      throw file_error(reversed->header.path, "it states the same phase encoding as the scan",
                       "Give the opposite one, or correct its sidecar");
    const auto [axis, sign] = parse_phase_encoding(*settings.phase_encoding, scan.image.grid);
    encodings.assign(scan.image.volumes,
                     {axis, sign,
                      encodings.empty() ? readout_seconds(scan.sidecar, scan.image.grid.size[axis])
                                        : encodings[0].readout_seconds});
  }
  for (PhaseEncoding& encoding : encodings)
    encoding.readout_seconds = settings.readout_seconds.value_or(encoding.readout_seconds);
  if (settings.slice_axis && std::ranges::count(encodings, *settings.slice_axis, &PhaseEncoding::axis) > 0)
    throw UsageError("--slice-axis names the axis of the phase encoding, which lies within the slices.");
  scan.acquisition.slice_axis = settings.slice_axis.value_or(scan.acquisition.slice_axis);
  settle_slice_axis(scan);
}

std::optional<std::size_t> opposite_volume(std::span<const Gradient> gradients,
                                           std::span<const PhaseEncoding> encodings) {
  const std::size_t reference = reference_volume(gradients);
  for (std::size_t volume = 0; volume < encodings.size(); ++volume) {
    if (gradients[volume].b <= kMaxUnweightedB && encodings[volume].sign * encodings[reference].sign < 0)
      return volume;
  }
  return std::nullopt;
}

Polarities settle_polarities(Scan& scan, std::optional<Scan> given, const CleanSettings& settings, Job& job) {
  const std::vector<PhaseEncoding>& encodings = scan.acquisition.phase_encodings;
  Polarities polarities{std::move(given)};
  const bool is_given = polarities.reversed.has_value();
  if (!has_unweighted_volume(scan)) return {.why_not = "The scan has no unweighted volume."};
  if (const auto opposite = opposite_volume(scan.table.gradients, encodings); !is_given && opposite) {
    if (std::ranges::any_of(encodings, [&](const PhaseEncoding& one) {
          return one.axis != encodings[0].axis || one.sign == 0;
        }))
      return {.why_not =
                  "The scan's volumes are phase encoded along different axes, so clean each axis by itself."};
    if (is_one_masked(scan, scan.image, *opposite))
      return {.why_not = "Only one of the scan's two phase encodings has been cut to a mask."};
  } else {
    if (!is_given && !settings.finds_reversed) return {.why_not = "No reversed series was to be taken."};
    if (!is_given) {
      ReversedSearch search = find_reversed_series(scan, job);
      if (!search.scan) return {.why_not = std::move(search.why_none)};
      polarities.reversed = std::move(search.scan);
    }
    if (const std::string cause = oppose(scan, *polarities.reversed, settings, polarities.knows_field);
        !cause.empty()) {
      if (is_given)
        throw file_error(polarities.reversed->header.path, "it cannot serve as the reversed series: " + cause,
                         "Give unweighted volumes of the opposite phase encoding");
      return {.why_not = fmt::format("The reversed series cannot serve: {}.", cause)};
    }
    if (is_whole_series(*polarities.reversed) && have_equal_times(scan, *polarities.reversed) == false) {
      warn(job.execution, fmt::format("{}: its echo or repetition time is not the scan's, so it gave only "
                                      "the field, and its weighted volumes were left out.",
                                      polarities.reversed->header.path.filename().string()));
      keep_first_unweighted(*polarities.reversed);
    }
    settle_slice_axis(scan);
  }
  polarities.knows_field = fill_readouts(scan, polarities.reversed) && polarities.knows_field;
  return polarities;
}

}  // namespace tracta::mri

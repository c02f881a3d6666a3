#include "mri/pipeline/sidecar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/text.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume_io/axis_order.hpp"

namespace tracta::mri {
namespace {

enum class KeyType { axis, seconds, count, flag, number, numbers, word, words };

struct ListedKeys {
  KeyType type;
  std::string_view names;
};

/// Settings of the scanner only: no text that a person types, and nothing that follows from the patient's
/// body, as SAR does. docs/scans.md describes the list.
constexpr std::array kListedKeys{
    ListedKeys{
        KeyType::word,
        "Manufacturer ManufacturersModelName SoftwareVersions MRAcquisitionType ScanningSequence "
        "SequenceVariant PulseSequenceType DiffusionScheme PartialFourierDirection "
        "ParallelAcquisitionTechnique CoilCombinationMethod ConversionSoftware ConversionSoftwareVersion"},
    ListedKeys{KeyType::words, "ImageType TractaCleaning"},
    ListedKeys{
        KeyType::number,
        "MagneticFieldStrength SeriesNumber EchoTime RepetitionTime InversionTime FlipAngle SliceThickness "
        "SpacingBetweenSlices PartialFourier BaseResolution PhaseResolution PercentPhaseFOV PercentSampling "
        "PhaseEncodingSteps EchoTrainLength PixelBandwidth BandwidthPerPixelPhaseEncode DwellTime "
        "WaterFatShift MultibandAccelerationFactor ParallelReductionFactorInPlane"},
    ListedKeys{KeyType::count, "AcquisitionMatrixPE ReconMatrixPE"},
    ListedKeys{KeyType::axis, "PhaseEncodingDirection PhaseEncodingAxis SliceEncodingDirection"},
    ListedKeys{
        KeyType::seconds,
        "TotalReadoutTime EffectiveEchoSpacing EstimatedTotalReadoutTime EstimatedEffectiveEchoSpacing"},
    ListedKeys{KeyType::flag, "Interpolation2D NonlinearGradientCorrection DistortionCorrected"},
    ListedKeys{KeyType::numbers, "SliceTiming"},
};

/// Such as a header can hold on one line.
bool is_plain_value(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '#';
  });
}

/// Null for a value that is not of the type.
Sidecar typed_item(KeyType type, std::string_view text) {
  constexpr std::size_t kLongestWord = 64;
  if (type == KeyType::word || type == KeyType::words)
    return is_plain_value(text) && text.size() <= kLongestWord ? Sidecar(text) : Sidecar();
  if (type == KeyType::axis) {
    const auto axis = parse_axis(text);
    return axis ? Sidecar(axis_name(*axis)) : Sidecar();
  }
  const std::string word = lower_case(text);
  const double number = word == "true" && type == KeyType::flag    ? 1
                        : word == "false" && type == KeyType::flag ? 0
                                                                   : parse_number(text).value_or(NAN);
  if (!std::isfinite(number)) return {};
  if (type == KeyType::flag) return number != 0;
  if (type == KeyType::seconds && (number < 0 || number > kMaxReadoutSeconds)) return {};
  const bool is_whole = number == std::floor(number) && std::abs(number) < 1e15;
  if (type == KeyType::count && (!is_whole || number < 0)) return {};
  return is_whole ? Sidecar(static_cast<std::int64_t>(number)) : Sidecar(number);
}

Sidecar typed_value(KeyType type, const std::vector<std::string>& values) {
  const bool is_list = type == KeyType::numbers || type == KeyType::words;
  Sidecar items = Sidecar::array();
  for (const std::string& value : values) {
    for (const std::string_view item : is_list ? words(value, ",") : std::vector<std::string_view>{value}) {
      items.push_back(typed_item(type, trimmed(item)));
      if (items.back().is_null()) return {};
    }
  }
  if (is_list) return items;
  return std::ranges::count(values, values.front()) == std::ssize(values) ? items.front() : Sidecar();
}

/// As BIDS's tables and MRtrix3's joined headers say it.
bool says_unknown(const std::string& value) {
  return trimmed(value).empty() || lower_case(value) == "n/a" || value == "variable";
}

double sidecar_number(const Sidecar& sidecar, const char* name) {
  return sidecar.contains(name) && sidecar[name].is_number() ? sidecar[name].get<double>() : 0;
}

std::optional<SignedAxis> sidecar_axis(const Sidecar& sidecar, const char* name) {
  if (!sidecar.contains(name) || !sidecar[name].is_string()) return std::nullopt;
  return parse_axis(sidecar[name].get<std::string>());
}

double readout_from(const Sidecar& sidecar, const char* total, const char* spacing, std::size_t voxels) {
  if (sidecar_number(sidecar, total) > 0) return sidecar_number(sidecar, total);
  const double stated_lines = sidecar_number(sidecar, "ReconMatrixPE");
  const double lines = stated_lines > 0 ? stated_lines : static_cast<double>(voxels);
  const double seconds = sidecar_number(sidecar, spacing) * (lines - 1);
  return seconds <= kMaxReadoutSeconds ? seconds : 0;
}

double known_readout(const Sidecar& sidecar, std::size_t voxels) {
  return readout_from(sidecar, "TotalReadoutTime", "EffectiveEchoSpacing", voxels);
}

bool says_interpolated(const Sidecar& sidecar, const Grid& grid, std::size_t slice_axis) {
  // Philips rounds 78 lines up to 80, which does no harm.
  constexpr double kClearlyMore = 1.05;
  if (sidecar.value("Interpolation2D", false)) return true;
  const double measured = sidecar_number(sidecar, "AcquisitionMatrixPE");
  double made = sidecar_number(sidecar, "ReconMatrixPE");
  // GE and Philips pad a narrowed field of view to a square, and count the empty lines too.
  const double percent = sidecar_number(sidecar, "PercentPhaseFOV");
  if (percent > 0 && percent < 100 && grid.size[(slice_axis + 1) % 3] == grid.size[(slice_axis + 2) % 3])
    made *= percent / 100;
  return measured > 0 && made > kClearlyMore * measured;
}

/// Programs reorder a scan's axes without a word. Each slice has a time, and slices and their voxels are
/// usually square.
std::size_t evident_slice_axis(const Sidecar& sidecar, const Grid& grid) {
  const std::size_t times = sidecar.contains("SliceTiming") ? sidecar["SliceTiming"].size() : 0;
  if (std::ranges::count(grid.size, times) == 1)
    return std::ranges::find(grid.size, times) - grid.size.begin();
  const Vec3 sides = voxel_size(grid);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::size_t other = 1 - axis;
    const bool is_square = grid.size[other] == grid.size[2], is_thicker = sides[axis] > 1.02 * sides[2];
    if (std::abs(sides[other] - sides[2]) < 1e-3 * sides[2] &&
        (is_thicker || (is_square && 5 * grid.size[axis] < 4 * grid.size[2])))
      return axis;
  }
  return 2;
}

}  // namespace

Sidecar listed_keys(const HeaderKeys& keys, const Path& file) {
  Sidecar sidecar = Sidecar::object();
  for (const auto& [type, names] : kListedKeys) {
    for (const std::string_view name : words(names)) {
      const std::vector<std::string>& values = values_of(keys, name);
      if (std::ranges::all_of(values, says_unknown)) continue;
      const Sidecar value = typed_value(type, values);
      if (!value.is_null()) {
        sidecar[std::string(name)] = value;
      } else if (type == KeyType::axis || type == KeyType::seconds || type == KeyType::count) {
        throw file_error(
            file, fmt::format("its {} is {}", name, excerpt(fmt::to_string(fmt::join(values, ", ")))),
            type == KeyType::axis ? "Give a voxel axis: i, j or k, with a minus after it for falling indices"
            : type == KeyType::seconds ? "Give one number of seconds, from 0 to 1"
                                       : "Give one whole number");
      }
    }
  }
  return sidecar;
}

HeaderKeys as_header_keys(const Sidecar& sidecar) {
  HeaderKeys keys;
  for (const auto& key : sidecar.items()) {
    const Sidecar& value = key.value();
    if (value.is_object() || std::ranges::any_of(value, &Sidecar::is_structured)) continue;
    std::vector<std::string> items;
    for (const Sidecar& item : value)
      items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
    const std::string line = fmt::to_string(fmt::join(items, ","));
    if (is_plain_value(line)) keys[key.key()] = {line};
  }
  return keys;
}

double readout_seconds(const Sidecar& sidecar, std::size_t voxels) {
  const double known = known_readout(sidecar, voxels);
  return known > 0
             ? known
             : readout_from(sidecar, "EstimatedTotalReadoutTime", "EstimatedEffectiveEchoSpacing", voxels);
}

Acquisition acquisition_of(const Sidecar& sidecar, const ImageHeader& header) {
  const Grid& grid = header.image.grid;
  Acquisition acquisition = header.acquisition;
  if (const auto slices = sidecar_axis(sidecar, "SliceEncodingDirection")) {
    acquisition.slice_axis = slices->axis;
  } else if (acquisition.slice_axis == 2) {
    acquisition.slice_axis = evident_slice_axis(sidecar, grid);
  }
  acquisition.is_interpolated = says_interpolated(sidecar, grid, acquisition.slice_axis);

  std::vector<PhaseEncoding>& encodings = acquisition.phase_encodings;
  // Only a table in the header has signs, and that is more exact than one key for all volumes.
  if (encodings.empty() || encodings.front().sign == 0) {
    if (const auto direction = sidecar_axis(sidecar, "PhaseEncodingDirection")) {
      encodings.assign(header.image.volumes, {direction->axis, direction->sign});
    } else if (const auto axis = sidecar_axis(sidecar, "PhaseEncodingAxis")) {
      encodings.assign(header.image.volumes, {axis->axis, 0});
    }
  }
  for (PhaseEncoding& encoding : encodings) {
    if (encoding.readout_seconds == 0)
      encoding.readout_seconds = readout_seconds(sidecar, grid.size[encoding.axis]);
  }
  return acquisition;
}

Sidecar with_acquisition(Sidecar sidecar, const Acquisition& acquisition, const Grid& grid) {
  // Slice times are in the order of a stated direction, so its sign stays.
  const auto stated = sidecar_axis(sidecar, "SliceEncodingDirection");
  if (stated ? stated->axis != acquisition.slice_axis
             : acquisition.slice_axis != 2 || sidecar.contains("SliceTiming"))
    sidecar["SliceEncodingDirection"] = axis_name({acquisition.slice_axis});

  sidecar.erase("PhaseEncodingDirection");
  sidecar.erase("PhaseEncodingAxis");
  if (acquisition.phase_encodings.empty()) return sidecar;
  const auto [axis, sign, readout] = acquisition.phase_encodings.front();
  const bool is_one = has_one_phase_encoding(acquisition);
  if (is_one) sidecar[sign == 0 ? "PhaseEncodingAxis" : "PhaseEncodingDirection"] = axis_name({axis, sign});
  if (!is_one || readout != readout_seconds(sidecar, grid.size.at(axis))) {
    for (const char* name : {"TotalReadoutTime", "EffectiveEchoSpacing", "EstimatedTotalReadoutTime",
                             "EstimatedEffectiveEchoSpacing"})
      sidecar.erase(name);
  }
  // An estimate stays marked as one.
  const bool is_estimate =
      known_readout(sidecar, grid.size[axis]) == 0 && readout_seconds(sidecar, grid.size[axis]) > 0;
  if (is_one && readout > 0 && !is_estimate) sidecar["TotalReadoutTime"] = readout;
  return sidecar;
}

bool has_one_phase_encoding(const Acquisition& acquisition) {
  const std::vector<PhaseEncoding>& encodings = acquisition.phase_encodings;
  return !encodings.empty() && std::ranges::adjacent_find(encodings, std::not_equal_to()) == encodings.end();
}

}  // namespace tracta::mri

#include "python/native/given_scan.hpp"

#include "mri/pipeline/reversed_series.hpp"

namespace tracta::python {
namespace {

void add_acquisition(const std::optional<GivenAcquisition>& acquisition, mri::Scan& scan) {
  if (!acquisition) return;
  const auto& [encodings, is_interpolated, sidecar] = *acquisition;
  if (!encodings.empty() && encodings.size() != scan.image.volumes)
    throw UsageError("a scan needs one phase encoding for each volume, or none.");
  scan.acquisition.phase_encodings.clear();
  for (const auto& [axis, sign, readout] : encodings) {
    if (axis > 2 || sign < -1 || sign > 1 || !(readout >= 0 && readout <= mri::kMaxReadoutSeconds))
      throw UsageError(
          "a phase encoding needs an axis from 0 to 2, a sign from -1 to 1, and a readout of up to a "
          "second.");
    scan.acquisition.phase_encodings.push_back({axis, sign, readout});
  }
  scan.acquisition.is_interpolated = is_interpolated;
  scan.sidecar = mri::listed_keys(mri::as_header_keys(mri::Sidecar::parse(sidecar)), scan.header.path);
}

mri::Scan load_given_reversed(const GivenScan& given, const mri::Scan& scan, mri::Job& job) {
  const mri::ImageHeader& header = given.volume.header;
  if (!same_grid(header.image.grid, scan.image.grid))
    throw UsageError("reverse needs the shape and the affine of the scan.");
  mri::Scan reversed =
      given.gradients
          ? load_given_scan(given.volume, *given.gradients, job)
          : mri::Scan{header, header.image, {std::vector<Gradient>(header.image.volumes), header.path}};
  add_acquisition(given.acquisition, reversed);
  return reversed;
}

}  // namespace

mri::Scan load_given_scan(const Volume& volume, const GivenGradients& gradients, mri::Job& job) {
  mri::note_image(volume.header, job);
  return mri::load_whole_scan(volume.header, gradients.source(volume.header, job.execution), job);
}

mri::SeriesPair load_given_pair(const GivenScan& given, const std::optional<Path>& reverse_path,
                                const std::optional<GivenScan>& reverse, mri::Job& job) {
  mri::SeriesPair pair{load_given_scan(given.volume, given.gradients.value(), job)};
  add_acquisition(given.acquisition, pair.scan);
  if (reverse_path) pair.reversed = mri::load_reversed_series(*reverse_path, pair.scan, job);
  if (reverse) pair.reversed = load_given_reversed(*reverse, pair.scan, job);
  return pair;
}

mri::CleanSettings acquisition_settings_of(const OptionTexts& options, const mri::RegionSource& mask) {
  const auto text = [&](const char* name) { return text_of(options, name); };
  return {
      mri::StepChoice(),
      text("phase_encode"),
      text("readout") ? std::optional(parse_bounded("readout", *text("readout"), mri::kReadoutBounds))
                      : std::nullopt,
      text("slice_axis") ? std::optional(parse_whole("slice_axis", *text("slice_axis"), 0, 2)) : std::nullopt,
      text("reverse") == "auto",
      mask,
      text("gradients") == "mend" ? mri::TableCheck::mend : mri::TableCheck::skip};
}

}  // namespace tracta::python

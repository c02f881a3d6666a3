#include "viewer/dti/scene_fods.hpp"

#include <algorithm>
#include <cmath>

#include "mri/fod/harmonics.hpp"
#include "mri/fod/polynomial.hpp"
#include "mri/volume/samples.hpp"
#include "viewer/dti/scene_maps.hpp"

namespace tracta::viewer {

SceneFods::SceneFods(const mri::FodInput& input, const Execution& execution)
    : fod_(input.fod),
      tracker_(fod_, input.mask, execution),
      peaks_(fod_peaks(fod_, execution)),
      amplitudes_(LengthsAndDirections(peaks_).lengths),
      high_amplitude_(display_high(amplitudes_, 950)),
      to_polynomial_(transposed(mri::harmonics_to_polynomial(mri::kFodDegree))) {}

Image SceneFods::total_density() const { return finite_volume(fod_, 0).image; }

float SceneFods::glyph_scale(std::size_t voxel) const {
  constexpr double kLongestGlyph = 1.5;
  return static_cast<float>(
      1 / std::max(high_amplitude_, mri::float_samples(amplitudes_)[voxel] / kLongestGlyph));
}

std::vector<float> SceneFods::peak_glyphs(std::span<const std::uint32_t> voxels) const {
  const std::span<const float> peaks = mri::float_samples(peaks_);
  std::vector<float> glyphs;
  for (const std::size_t voxel : voxels) {
    const float scale = glyph_scale(voxel);
    for (std::size_t volume = 0; volume < peaks_.volumes; ++volume)
      glyphs.push_back(scale * peaks[volume * fod_.grid.voxel_count() + voxel]);
  }
  return glyphs;
}

std::vector<float> SceneFods::fod_glyphs(std::span<const std::uint32_t> voxels) const {
  Matrix harmonics(voxels.size(), mri::kFodTerms);
  const std::span<const float> terms = mri::float_samples(fod_);
  for (std::size_t term = 0; term < std::min(fod_.volumes, mri::kFodTerms); ++term) {
    const std::span<const float> volume = terms.subspan(term * fod_.grid.voxel_count());
    for (std::size_t row = 0; row < voxels.size(); ++row) harmonics(row, term) = volume[voxels[row]];
  }
  const Matrix polynomials = harmonics * to_polynomial_;
  std::vector<float> glyphs;
  glyphs.reserve(polynomials.values().size());
  for (std::size_t row = 0; row < voxels.size(); ++row) {
    const double scale = glyph_scale(voxels[row]);
    // One harmonic that is not finite spoils every term.
    for (const double term : polynomials.values().subspan(row * mri::kFodTerms, mri::kFodTerms))
      glyphs.push_back(std::isfinite(term) ? static_cast<float>(scale * term) : 0);
  }
  return glyphs;
}

}  // namespace tracta::viewer

#include "mri/preprocess/histogram_sharpening.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mri/volume/rows.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kHistogramBins = 200;
/// The filter takes the histogram to repeat after so many bins.
constexpr std::size_t kPeriod = 512;
/// The blur's full width at half its height, in natural logarithms.
constexpr double kBlurWidth = 0.15;
constexpr double kWienerNoise = 0.01;

/// sum[i] = Σ weights[j] · values[i + j]
std::vector<float> correlated(const float* values, std::span<const float> weights, std::size_t count,
                              CpuBackend backend) {
  std::vector<const float*> rows(weights.size());
  for (std::size_t j = 0; j < rows.size(); ++j) rows[j] = values + j;
  std::vector<float> sum(count);
  combine_rows(rows, weights, sum, backend);
  return sum;
}

}  // namespace

HistogramSharpening::HistogramSharpening(CpuBackend backend) : backend_(backend) {
  std::vector<float>& first = cosines_.emplace_back(2 * kPeriod, 1.0F);
  std::vector<float> second(first.size());
  for (std::size_t d = 0; d < second.size(); ++d)
    second[d] = static_cast<float>(std::cos(2 * std::numbers::pi * static_cast<double>(d) / kPeriod));
  cosines_.push_back(std::move(second));
}

std::vector<float> HistogramSharpening::sharpened(std::span<const float> counts, double sigma,
                                                  std::size_t reach) {
  const std::size_t farthest = kHistogramBins - 1 + reach;
  std::vector<const float*> rows;
  std::vector<float> gains;
  for (std::size_t frequency = 0; frequency < kPeriod / 2; ++frequency) {
    const double turns = std::numbers::pi * sigma * static_cast<double>(frequency) / kPeriod,
                 blur = std::exp(-2 * turns * turns);
    if (blur < 1e-6) break;
    if (frequency == cosines_.size()) {
      std::vector<float>& row = cosines_.emplace_back(2 * kPeriod);
      for (std::size_t d = 0; d < row.size(); ++d) row[d] = cosines_[1][frequency * d % kPeriod];
    }
    rows.push_back(&cosines_[frequency][kPeriod - farthest]);
    gains.push_back(static_cast<float>((frequency == 0 ? 1 : 2) * blur / (blur * blur + kWienerNoise)));
  }
  std::vector<float> kernel(2 * farthest + 1);
  combine_rows(rows, gains, kernel, backend_);
  std::vector<float> sharp = correlated(kernel.data(), std::vector(counts.rbegin(), counts.rend()),
                                        kHistogramBins + 2 * reach, backend_);
  for (float& count : sharp) count = std::max(count, 0.0F);
  return sharp;
}

void HistogramSharpening::keep_excess(std::span<float> logarithms) {
  const auto [least, most] = std::ranges::minmax(logarithms);
  const float width = std::max(most - least, 1e-4F) / (kHistogramBins - 1);
  const auto bin_of = [](float place) {
    return std::min(static_cast<int>(place), static_cast<int>(kHistogramBins) - 2);
  };
  std::array<float, kHistogramBins> counts{};
  for (float& value : logarithms) {
    value = (value - least) / width;
    const int bin = bin_of(value);
    counts[bin] += static_cast<float>(bin + 1) - value;
    counts[bin + 1] += value - static_cast<float>(bin);
  }
  const double sigma = kBlurWidth / width / std::sqrt(8 * std::numbers::ln2);
  const auto reach =
      static_cast<std::size_t>(std::min(5 * sigma + 1, static_cast<double>(kPeriod - kHistogramBins) / 2));
  const std::vector<float> sharp = sharpened(counts, sigma, reach);

  std::vector<float> blur, moments;
  for (std::size_t tap = 0; tap <= 2 * reach; ++tap) {
    const double offset = static_cast<double>(tap) - static_cast<double>(reach);
    blur.push_back(static_cast<float>(std::exp(-0.5 * offset * offset / (sigma * sigma))));
    moments.push_back(static_cast<float>(offset * blur.back()));
  }
  const std::vector<float> total = correlated(sharp.data(), blur, kHistogramBins, backend_);
  std::vector<float> excess = correlated(sharp.data(), moments, kHistogramBins, backend_);
  for (std::size_t bin = 0; bin < kHistogramBins; ++bin)
    excess[bin] = total[bin] > 0 ? -width * excess[bin] / total[bin] : 0;
  for (float& value : logarithms) {
    const int bin = bin_of(value);
    value = excess[bin] + (value - static_cast<float>(bin)) * (excess[bin + 1] - excess[bin]);
  }
}

}  // namespace tracta::mri

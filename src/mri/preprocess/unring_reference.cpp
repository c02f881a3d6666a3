// Unringing as it is defined, by Fourier sums and with every shift made in full.
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "mri/preprocess/unring.hpp"

namespace tracta::mri {
namespace {

using Line = std::vector<std::complex<double>>;

class FourierSums {
 public:
  explicit FourierSums(std::size_t length) {
    for (std::size_t k = 0; k < length; ++k)
      roots_.push_back(
          std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(length)));
  }

  Line forward(const Line& line) const { return summed(line, roots_.size() - 1, 1); }
  Line backward(const Line& line) const { return summed(line, 1, 1 / static_cast<double>(roots_.size())); }

 private:
  Line summed(const Line& line, std::size_t turn, double scale) const {
    const std::size_t length = line.size();
    Line result(length);
    for (std::size_t k = 0; k < length; ++k) {
      const std::size_t step = k * turn % length;
      for (std::size_t j = 0, root = 0; j < length; ++j, root += root + step < length ? step : step - length)
        result[k] += scale * line[j] * roots_[root];
    }
    return result;
  }

  Line roots_;
};

/// Of the line with that spectrum, at each voxel plus `shift`.
Line shifted_line(Line spectrum, double shift, const FourierSums& fourier) {
  const auto length = static_cast<double>(spectrum.size());
  for (std::size_t k = 0; k < spectrum.size() && shift != 0; ++k) {
    const double frequency = static_cast<double>(k) / length - (2 * k > spectrum.size() ? 1 : 0);
    spectrum[k] *= 2 * k == spectrum.size() ? 0 : std::polar(1.0, 2 * std::numbers::pi * frequency * shift);
  }
  return fourier.backward(spectrum);
}

std::vector<double> unrung_line(const Line& spectrum, const FourierSums& fourier) {
  const auto length = static_cast<int>(spectrum.size());
  std::vector<double> least(length, INFINITY), result(length);
  for (int turn = 0; turn <= 2 * kUnringShifts; ++turn) {
    const double shift = (turn <= kUnringShifts ? turn : kUnringShifts - turn) / (2.0 * kUnringShifts);
    const Line line = shifted_line(spectrum, shift, fourier);
    const auto at = [&](int index) { return line[(index + length) % length].real(); };
    for (int voxel = 0; voxel < length; ++voxel) {
      for (const int side : {-1, 1}) {
        double variation = 0;
        for (int offset = kUnringNearest; offset < kUnringFarthest; ++offset)
          variation += std::abs(at(voxel + side * offset) - at(voxel + side * (offset + 1)));
        if (variation >= least[voxel]) continue;
        least[voxel] = variation;
        result[voxel] = std::lerp(at(voxel), at(shift > 0 ? voxel - 1 : voxel + 1), std::abs(shift));
      }
    }
  }
  return result;
}

class ReferenceUnringer final : public SliceUnringer {
 public:
  explicit ReferenceUnringer(const SliceLayout& layout)
      : layout_(layout), fourier_{FourierSums(layout.size[0]), FourierSums(layout.size[1])} {}

  std::size_t slices_at_once() const override { return 1; }

  void unring_slices(std::span<float* const> slices) override {
    const std::array parts{unrung_part(slices[0], 0), unrung_part(slices[0], 1)};
    for (std::size_t y = 0; y < layout_.size[1]; ++y) {
      for (std::size_t x = 0; x < layout_.size[0]; ++x)
        slices[0][x * layout_.stride[0] + y * layout_.stride[1]] =
            static_cast<float>(parts[0][y][x] + parts[1][x][y]);
    }
  }

 private:
  /// The lines that run along that axis.
  std::vector<std::vector<double>> unrung_part(const float* slice, std::size_t along) const {
    const std::size_t across = 1 - along, length = layout_.size[along], count = layout_.size[across];
    std::vector<Line> lines(count, Line(length));
    for (std::size_t line = 0; line < count; ++line) {
      for (std::size_t i = 0; i < length; ++i)
        lines[line][i] = slice[i * layout_.stride[along] + line * layout_.stride[across]];
      lines[line] = fourier_[along].forward(lines[line]);
    }
    for (std::size_t k = 0; k < length; ++k) {
      Line column(count);
      for (std::size_t line = 0; line < count; ++line) column[line] = lines[line][k];
      column = fourier_[across].forward(column);
      for (std::size_t j = 0; j < count; ++j) {
        column[j] *= unring_share(static_cast<double>(k) / static_cast<double>(length),
                                  static_cast<double>(j) / static_cast<double>(count));
      }
      column = fourier_[across].backward(column);
      for (std::size_t line = 0; line < count; ++line) lines[line][k] = column[line];
    }
    std::vector<std::vector<double>> result;
    result.reserve(count);
    for (const Line& spectrum : lines) result.push_back(unrung_line(spectrum, fourier_[along]));
    return result;
  }

  SliceLayout layout_;
  std::array<FourierSums, 2> fourier_;
};

}  // namespace

std::unique_ptr<SliceUnringer> reference_unringer(const SliceLayout& layout) {
  return std::make_unique<ReferenceUnringer>(layout);
}

}  // namespace tracta::mri

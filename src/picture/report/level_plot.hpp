#pragma once

#include <span>
#include <string>

#include "tracta/histogram.hpp"

namespace tracta::picture {

struct NamedHistogram {
  std::string name;
  Histogram histogram;
};

/// The bytes of a PNG file with the histograms one under another. Of more than eight it shows the sum.
std::string level_plot_png(std::span<const NamedHistogram> histograms);

}  // namespace tracta::picture

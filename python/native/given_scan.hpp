// A scan, its reversed series and their acquisition, as Python gives them for cleaning.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "mri/pipeline/clean_settings.hpp"
#include "mri/pipeline/series_join.hpp"
#include "python/native/options.hpp"
#include "python/native/volumes.hpp"

namespace tracta::python {

/// The phase encodings, whether it is interpolated, and the sidecar, as `dwi.load` gave them.
using GivenAcquisition = std::tuple<std::vector<std::tuple<std::size_t, int, double>>, bool, std::string>;

struct GivenScan {
  Volume volume;
  /// A reversed series may have none.
  std::optional<GivenGradients> gradients;
  std::optional<GivenAcquisition> acquisition;
};

mri::Scan load_given_scan(const Volume& volume, const GivenGradients& gradients, mri::Job& job);

/// At most one of the last two is given.
mri::SeriesPair load_given_pair(const GivenScan& given, const std::optional<Path>& reverse_path,
                                const std::optional<GivenScan>& reverse, mri::Job& job);

inline std::optional<std::string> text_of(const OptionTexts& options, const char* name) {
  return options.contains(name) ? std::optional(options.at(name)) : std::nullopt;
}

/// With every step.
mri::CleanSettings acquisition_settings_of(const OptionTexts& options, const mri::RegionSource& mask);

}  // namespace tracta::python

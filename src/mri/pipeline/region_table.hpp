// The work of `dti stats`: the maps of many subjects within regions.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "mri/pipeline/inputs.hpp"
#include "mri/volume/region_statistics.hpp"

namespace tracta::mri {

struct Subject {
  std::string name;
  /// One that MapFiles wrote. Where it is empty, `maps` has them by name.
  Path folder;
  std::map<std::string, ImageHeader> maps;
};

/// Each is named after its folder.
std::vector<Subject> subjects_in(std::span<const Path> folders);

/// In the text of a region or of the labels, {subject} stands for the subject's name.
struct RegionChoice {
  std::vector<std::pair<std::string, RegionSource>> rois;
  /// An image whose every label is a region.
  std::optional<RegionSource> labels;
  std::optional<Path> label_table;
};

struct SubjectStatistics {
  std::string subject;
  std::vector<std::string> regions;
  std::vector<std::string_view> maps;
  /// For each region in turn, one for each map.
  std::vector<RegionSummary> values;
};

/// Measures several subjects at once, and gives them to `take` in their order.
void measure_regions(std::span<const Subject> subjects, const RegionChoice& choice,
                     const std::function<void(const SubjectStatistics&)>& take, Job& job);

}  // namespace tracta::mri

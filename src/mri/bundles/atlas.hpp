// An atlas of named bundles, in memory. All of it lies in the world space of its template.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tracta/fibres.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

struct AtlasBundle {
  std::string name;
  FibreBatch fibres;
};

struct Atlas {
  /// The template: one volume of FA, or of something that looks like it, such as QA. It is 0 outside the
  /// brain.
  Image anisotropy;
  /// No two names differ in letter case alone.
  std::vector<AtlasBundle> bundles;
  /// Whole numbers from 0, which is no label, on any grid.
  std::optional<Image> labels;
  std::map<std::int64_t, std::string> label_names;
  /// What a paper owes to the atlas's makers, as plain text that a report repeats. It may be empty.
  std::string credit;
};

/// What is reported under one name.
struct WantedBundle {
  std::string name;
  /// Indices of the atlas's bundles, of which a major bundle may join several.
  std::vector<std::size_t> parts;
};

/// Names may have any letter case, and "all" stands for every bundle of the atlas. No names stand for the
/// major bundles that the atlas has, or for all where it has none of them. Throws UsageError for a name that
/// it lacks.
std::vector<WantedBundle> choose_bundles(const Atlas& atlas, std::span<const std::string> names);

}  // namespace tracta::mri

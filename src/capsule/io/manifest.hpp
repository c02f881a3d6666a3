// A table of labelled stretches of capsule videos, as a spreadsheet saves it.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/core/failure.hpp"
#include "base/core/shard.hpp"
#include "tracta/barriers.hpp"
#include "tracta/execution.hpp"

namespace tracta::capsule {

struct LabelledRange {
  Share frames;
  Zone zone = Zone::none;
  /// Of the manifest, from 1.
  std::size_t line = 0;
};

struct LabelledVideo {
  /// As the manifest first spells it.
  std::string name;
  Path path;
  /// Empty where the manifest names none, and the video then counts as a patient of its own.
  std::string patient;
  /// At least one. They rise, and do not overlap.
  std::vector<LabelledRange> ranges;
};

struct Manifest {
  Path path;
  /// In the order of their paths, so the order of the rows changes no result.
  std::vector<LabelledVideo> videos;
};

/// Places in `manifest.videos`, in the order of the patients' names, whose case does not matter.
std::vector<std::vector<std::size_t>> videos_by_patient(const Manifest& manifest);

/// Whether a table has a manifest's header near its top.
bool is_manifest(const Path& path);

/// Opens no video.
Manifest read_manifest(const Path& path, const Execution& execution);

}  // namespace tracta::capsule

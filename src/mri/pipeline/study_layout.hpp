// Which scans a BIDS dataset holds, and which of its files make each.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/core/failure.hpp"

namespace tracta::mri {

struct StudyScan {
  /// Labels, without `sub-` and `ses-`. The session also has the entities that tell the scan from the
  /// session's others, and may be empty.
  std::string subject;
  std::string session;
  /// Of its results, below the study's.
  Path place;
  /// As `join_series` takes them.
  std::vector<Path> series;
  /// Every file that may bear on its results.
  std::vector<Path> sources;
  /// Why it cannot be run, as where its image is gone. It then has no series.
  std::optional<Error> fault;
};

struct StudyLayout {
  Path root;
  /// In the order in which people count.
  std::vector<StudyScan> scans;
  /// The labels of those who have no diffusion scan.
  std::vector<std::string> subjects_without;
  /// Images that seem to be diffusion scans, beside others, but are not named as BIDS asks.
  std::vector<std::string> misnamed;
  /// The subject whose own folder was named in place of the dataset's.
  std::optional<std::string> only_subject;
};

/// A BIDS dataset, with or without its description, or a subject's folder in one.
bool is_study(const Path& input);

/// It reads no image's samples. A file that cannot be read is left for its own scan to fail by.
StudyLayout lay_out_study(const Path& input);

}  // namespace tracta::mri

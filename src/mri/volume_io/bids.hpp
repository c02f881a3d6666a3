// The names and folders of BIDS, and the files that an image inherits through them.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"

namespace tracta::mri {

/// In order. None where the folder cannot be listed.
std::set<std::string> file_names_in(const Path& folder);

/// "a.b.nii.gz" gives "a.b".
std::string stem_of_image(const Path& name);
bool is_named_as_image(const std::string& name);

struct BidsName {
  /// Such as {"dir-AP", "sub-01"}.
  std::set<std::string> entities;
  /// "dwi" or "epi".
  std::string suffix;
};

/// Nothing for a name that BIDS gives neither a diffusion scan nor an echo-planar field map.
std::optional<BidsName> parse_bids_name(std::string_view stem);

/// The image's own folder, then those of its session and subject where it lies in them, and the one above.
std::vector<Path> bids_levels(const Path& image);

/// For each of those folders, the files with this extension whose entities are all among the image's.
std::vector<std::vector<Path>> bids_files_for(const Path& image, std::string_view extension);

/// Whether the image inherits such a file. Not so for a scan that was processed or resampled since, or for a
/// file that has a scan of its own. The magnitude and the phase of one scan do share theirs.
bool is_shared_with(const Path& file, const Path& image);

}  // namespace tracta::mri

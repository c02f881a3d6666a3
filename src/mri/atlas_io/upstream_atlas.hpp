// The atlas that `atlas install` fetches: Yeh's HCP-1065 template and bundles, and the CerebrA labels. Its
// files are not Tracta's to ship, so only their names and checksums are here.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "mri/atlas_io/pinned_files.hpp"
#include "mri/bundles/atlas.hpp"

namespace tracta::mri {

/// GitHub's address for the bytes of a folder's files at one commit.
inline constexpr std::string_view kUpstreamAddress =
    "https://github.com/frankyeh/DSI-Studio-atlas/raw/bf5afab9b2405f076b1acdf4706c9688525eb713/ICBM152_adult";

std::span<const PinnedFile> upstream_files();

/// Whose the atlas is, what its users are bound to, and what their papers owe. Lines of plain text.
std::string upstream_terms();

struct UpstreamAtlas {
  Atlas atlas;
  /// As in FibTemplate.
  Image isotropic;
  Image peaks;
  /// It must go with every copy of the labels.
  std::string labels_licence;
};

/// From the folder that holds `upstream_files`.
UpstreamAtlas read_upstream_atlas(const Path& folder, const Execution& execution);

}  // namespace tracta::mri
